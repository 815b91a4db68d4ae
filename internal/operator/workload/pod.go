package workload

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
)

// program is how one component's pod differs from the others, placement aside.
type program struct {
	name          string
	command, args []string
	// port is zero for a Job.
	port               int32
	env                []corev1.EnvVar
	resources          corev1.ResourceRequirements
	root               bool
	configFile, config string
	mounts             []hostMount
}

// hostMount is a folder of the host, seen read-only under /host.
type hostMount struct{ name, path string }

func (p program) configText() string { return cmp.Or(p.config, "{}") }

func (in Install) pod(operand operatorv1.Operand, p program) corev1.PodTemplateSpec {
	var pod corev1.PodTemplateSpec
	pod.Labels = in.selector(p.name).MatchLabels
	pod.Spec = corev1.PodSpec{
		ServiceAccountName: in.account(p.name), EnableServiceLinks: new(false),
		ImagePullSecrets: in.PullSecrets, PriorityClassName: in.PriorityClassName,
		DNSPolicy: corev1.DNSClusterFirstWithHostNet, NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		Containers: []corev1.Container{p.container(cmp.Or(operand.Image, in.Image), cmp.Or(operand.ImagePullPolicy, in.PullPolicy))},
	}
	mount := func(at corev1.VolumeMount, source corev1.VolumeSource) {
		at.ReadOnly = true
		pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, at)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: at.Name, VolumeSource: source})
	}
	if p.configFile != "" {
		pod.Annotations = map[string]string{"checksum/config": fmt.Sprintf("%x", sha256.Sum256([]byte(p.configText())))}
		mount(corev1.VolumeMount{Name: "config", MountPath: "/etc/kubernetes/node-feature-discovery/" + p.configFile, SubPath: p.configFile},
			corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: in.ObjectName(p.name)}}})
	}
	for _, m := range p.mounts {
		mount(corev1.VolumeMount{Name: m.name, MountPath: "/host" + m.path}, corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: m.path}})
	}
	return pod
}

func (p program) container(image string, pull corev1.PullPolicy) corev1.Container {
	c := corev1.Container{
		Name: p.name, Image: image, ImagePullPolicy: pull, Command: p.command, Args: p.args, Resources: p.resources,
		Env: []corev1.EnvVar{fromField("NODE_NAME", "spec.nodeName"), fromField("POD_NAME", "metadata.name"), fromField("POD_UID", "metadata.uid")},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	// Server-side apply refuses a repeated name. The last wins, as it would in the container.
	for _, v := range p.env {
		c.Env = append(slices.DeleteFunc(c.Env, func(old corev1.EnvVar) bool { return old.Name == v.Name }), v)
	}
	if p.root {
		c.SecurityContext.RunAsUser = new(int64(0))
	} else {
		c.SecurityContext.RunAsNonRoot = new(true)
	}
	if p.port != 0 {
		get := func(path string) corev1.ProbeHandler {
			return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}
		}
		c.Args = append(flag("port", p.port), c.Args...)
		c.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: p.port}}
		c.StartupProbe = &corev1.Probe{ProbeHandler: get("/healthz"), PeriodSeconds: 2, FailureThreshold: 150}
		c.LivenessProbe = &corev1.Probe{ProbeHandler: get("/healthz"), TimeoutSeconds: 5}
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: get("/readyz"), PeriodSeconds: 5, TimeoutSeconds: 5}
	}
	return c
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
}

func resources(cpu, memory, memoryLimit string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memoryLimit)},
	}
}
