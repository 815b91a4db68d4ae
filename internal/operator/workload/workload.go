// Package workload turns a NodeFeatureDiscovery's spec into the objects that the chart would render. It needs no cluster.
package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
)

const (
	// Manager is the operator's name in managed fields and in ManagedByLabel.
	Manager = "earmark-operator"
	// Prune is the component of the prune Job.
	Prune = "prune"

	// NameLabel, InstanceLabel and ManagedByLabel are Kubernetes' recommended labels.
	NameLabel      = "app.kubernetes.io/name"
	InstanceLabel  = "app.kubernetes.io/instance"
	ManagedByLabel = "app.kubernetes.io/managed-by"

	defaultPort = 8080
)

// Install is what the workloads take from the chart's release.
type Install struct {
	Namespace string
	// Name and Release select the pods, and Fullname starts each object's name.
	Name, Release, Fullname string
	// Accounts has the service accounts, by component, that are not named after their workload.
	Accounts map[string]string

	Image             string
	PullPolicy        corev1.PullPolicy
	PullSecrets       []corev1.LocalObjectReference
	PriorityClassName string
}

// Object is any object that this package makes.
type Object interface {
	metav1.Object
	runtime.Object
}

// Component is one program's objects.
type Component struct {
	Name   string
	Config *corev1.ConfigMap
	// Workload is a DaemonSet or a Deployment, and Pod points into it.
	Workload Object
	Pod      *corev1.PodTemplateSpec
	// Budget is nil for a DaemonSet.
	Budget *policyv1.PodDisruptionBudget
}

// ObjectName is the name of a component's objects.
func (in Install) ObjectName(component string) string { return in.Fullname + "-" + component }

// Components returns what the spec switches on, without derived tolerations.
func (in Install) Components(spec operatorv1.Spec) []Component {
	all := []Component{in.agent(spec), in.controller(spec)}
	if spec.TopologyUpdater {
		all = append(all, in.topology(spec))
	}
	return all
}

func (in Install) agent(spec operatorv1.Spec) Component {
	p := program{
		name: earmark.ComponentAgent, command: []string{"/earmark-agent"}, args: []string{"-host-root=/host", "-owner-refs=node"},
		port: defaultPort, env: spec.Operand.WorkerEnvs, resources: resources("5m", "32Mi", "128Mi"),
		configFile: "nfd-worker.conf", config: spec.WorkerConfig.ConfigData,
	}
	for _, path := range []string{"/sys", "/boot", "/etc", "/lib", "/usr/lib"} {
		p.mounts = append(p.mounts, hostMount{"host" + strings.ReplaceAll(path, "/", "-"), path})
	}
	return in.onEveryNode(spec.Operand, p)
}

func (in Install) topology(spec operatorv1.Spec) Component {
	return in.onEveryNode(spec.Operand, program{
		name: earmark.ComponentTopology, command: []string{"/earmark-topology"},
		args: []string{"-host-root=/host", "-sleep-interval=60s", "-watch-namespace=*", "-pods-fingerprint=true"},
		port: defaultPort, env: []corev1.EnvVar{fromField("NODE_ADDRESS", "status.hostIP")}, resources: resources("10m", "32Mi", "128Mi"),
		configFile: "nfd-topology-updater.conf", root: true,
		mounts: []hostMount{{"host-sys", "/sys"}, {"kubelet-state", "/var/lib/kubelet"}},
	})
}

func (in Install) onEveryNode(operand operatorv1.Operand, p program) Component {
	set := &appsv1.DaemonSet{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"}, ObjectMeta: in.metadata(p.name),
		Spec: appsv1.DaemonSetSpec{
			Selector: in.selector(p.name), Template: in.pod(operand, p),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("10%"))},
			},
		},
	}
	set.Spec.Template.Spec.Tolerations = nodeTolerations(operand.WorkerTolerations)
	return Component{Name: p.name, Config: in.configMap(p), Workload: set, Pod: &set.Spec.Template}
}

// controllerProgram is what the controller and the prune Job share.
func controllerProgram(name string, spec operatorv1.Spec) program {
	return program{name: name, command: []string{"/earmark", "controller"}, env: spec.Operand.MasterEnvs, resources: resources("100m", "128Mi", "1Gi")}
}

// flag gives nothing for a zero value.
func flag[T comparable](name string, value T) []string {
	if value == *new(T) {
		return nil
	}
	return []string{fmt.Sprintf("-%s=%v", name, value)}
}

func (in Install) controller(spec operatorv1.Spec) Component {
	p := controllerProgram(earmark.ComponentController, spec)
	p.port, p.configFile = cmp.Or(spec.Operand.ServicePort, defaultPort), "nfd-master.conf"
	p.args = slices.Concat(
		[]string{"-enable-leader-election", "-gc-interval=1h", "-gc-grace=5m"},
		flag("enable-taints", spec.EnableTaints), flag("extra-label-ns", strings.Join(spec.ExtraLabelNs, ",")), flag("instance", spec.Instance),
		// The kubelet expands $(NAME) in arguments, and turns $$ into $.
		flag("label-whitelist", strings.NewReplacer("$(", "$$(", "$$", "$$$$").Replace(spec.LabelWhiteList)),
		[]string{"-await-tolerations"})
	// The number of replicas is left to whoever scales the Deployment.
	deployment := &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: in.metadata(p.name),
		Spec: appsv1.DeploymentSpec{Selector: in.selector(p.name), Template: in.pod(spec.Operand, p)},
	}
	pod := &deployment.Spec.Template
	pod.Spec.Affinity, pod.Spec.Tolerations = controlPlaneAffinity(), controllerTolerations(spec.Operand.MasterTolerations)
	return Component{Name: p.name, Config: in.configMap(p), Workload: deployment, Pod: pod, Budget: &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: in.metadata(p.name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: in.selector(p.name), MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}}
}

// PruneJob removes the instance's keys from the Nodes, with the controller's account. It can start whatever their taints.
func (in Install) PruneJob(spec operatorv1.Spec) *batchv1.Job {
	p := controllerProgram(Prune, spec)
	p.args = append([]string{"-prune"}, flag("instance", spec.Instance)...)
	pod := in.pod(spec.Operand, p)
	pod.Spec.ServiceAccountName, pod.Spec.RestartPolicy = in.account(earmark.ComponentController), corev1.RestartPolicyNever
	pod.Spec.Affinity, pod.Spec.Tolerations = lastResortAffinity(in.selector(Prune)), append(survivalTolerations(), tolerate("", corev1.TaintEffectNoSchedule))
	return &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: in.metadata(Prune),
		Spec: batchv1.JobSpec{TTLSecondsAfterFinished: new(int32(3600)), Template: pod},
	}
}

func (in Install) account(component string) string {
	return cmp.Or(in.Accounts[component], in.ObjectName(component))
}

func (in Install) selector(component string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{NameLabel: in.Name, InstanceLabel: in.Release, earmark.ComponentLabel: component}}
}

func (in Install) metadata(component string) metav1.ObjectMeta {
	labels := in.selector(component).MatchLabels
	labels[ManagedByLabel] = Manager
	return metav1.ObjectMeta{Namespace: in.Namespace, Name: in.ObjectName(component), Labels: labels}
}

func (in Install) configMap(p program) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: in.metadata(p.name),
		Data: map[string]string{p.configFile: p.configText()},
	}
}
