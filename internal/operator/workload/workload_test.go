package workload

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func defaultInstall() Install {
	return Install{Namespace: "earmark", Name: "earmark", Release: "earmark", Fullname: "earmark", Image: "earmark:v1", PullPolicy: corev1.PullIfNotPresent}
}

// commonValues are how the operator differs from the chart's defaults: it derives the tolerations of NoExecute taints.
const commonValues = `
image: {repository: earmark, tag: v1}
postDeleteCleanup: true
master: {extraArgs: [-await-tolerations]}
worker: &nodes
  tolerateAllTaints: false
  tolerations: [{operator: Exists, effect: NoSchedule}, {operator: Exists, effect: PreferNoSchedule}]
topologyUpdater: *nodes`

// render returns the chart's workloads and what goes with them, by kind and name.
func render(t *testing.T, values string) map[string]Object {
	args := []string{"template", "earmark", repo.Path(t, "charts", "earmark"), "--namespace=earmark"}
	for _, text := range []string{commonValues, values} {
		file := filepath.Join(t.TempDir(), "values.yaml")
		testenv.Must(t, os.WriteFile(file, []byte(text), 0o600))
		args = append(args, "--values="+file)
	}
	out, err := exec.Command(testenv.Tool(t, "helm"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	all := map[string]Object{}
	for _, u := range testenv.Decode(t, string(out)) {
		if slices.Contains([]string{"DaemonSet", "Deployment", "ConfigMap", "PodDisruptionBudget"}, u.GetKind()) || u.GetKind() == "Job" && strings.HasSuffix(u.GetName(), "-prune") {
			o, err := scheme.Scheme.New(u.GroupVersionKind())
			testenv.Must(t, err)
			testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(u.Object, o, true))
			all[u.GetKind()+" "+u.GetName()] = o.(Object)
		}
	}
	return all
}

func TestEqualsTheChart(t *testing.T) {
	custom := defaultInstall()
	custom.Name, custom.Fullname, custom.Accounts = "other", "full", map[string]string{"agent": "my-agent"}
	custom.PullSecrets, custom.PriorityClassName = []corev1.LocalObjectReference{{Name: "pull"}}, "high"
	for name, c := range map[string]struct {
		install Install
		spec    operatorv1.Spec
		values  string
	}{
		"defaults": {install: defaultInstall()},
		"everything": {custom, operatorv1.Spec{
			TopologyUpdater: true, Instance: "blue", EnableTaints: true, ExtraLabelNs: []string{"a.example", "b.example"}, LabelWhiteList: "^pci",
			WorkerConfig: operatorv1.ConfigFile{ConfigData: "core:\n  sleepInterval: 5s"},
			Operand: operatorv1.Operand{
				Image: "earmark:v2", ImagePullPolicy: corev1.PullAlways, ServicePort: 12000,
				WorkerEnvs: []corev1.EnvVar{{Name: "W", Value: "w"}}, MasterEnvs: []corev1.EnvVar{{Name: "M", Value: "m"}},
				WorkerTolerations: []corev1.Toleration{tolerate("w", "")}, MasterTolerations: []corev1.Toleration{tolerate("", ""), tolerate("m", "")},
			},
		}, `
nameOverride: other
fullnameOverride: full
imagePullSecrets: [{name: pull}]
priorityClassName: high
image: {tag: v2, pullPolicy: Always}
master:
  {port: 12000, instance: blue, enableTaints: true, extraLabelNs: [a.example, b.example], extraArgs: [-label-whitelist=^pci, -await-tolerations],
  extraEnvs: [{name: M, value: m}],
  tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}, {operator: Exists}, {key: m, operator: Exists}]}
worker:
  config: {core: {sleepInterval: 5s}}
  serviceAccount: {name: my-agent}
  extraEnvs: [{name: W, value: w}]
  tolerations: &nodes [{operator: Exists, effect: NoSchedule}, {operator: Exists, effect: PreferNoSchedule}, {key: w, operator: Exists}]
topologyUpdater: {enable: true, tolerations: *nodes}`},
	} {
		t.Run(name, func(t *testing.T) {
			prune := c.install.PruneJob(c.spec)
			objects := []Object{prune}
			for _, component := range c.install.Components(c.spec) {
				if objects = append(objects, component.Config, component.Workload); component.Budget != nil {
					objects = append(objects, component.Budget)
				}
			}
			got := map[string]Object{}
			for _, o := range objects {
				got[o.GetObjectKind().GroupVersionKind().Kind+" "+o.GetName()] = o
			}

			want := render(t, c.values)
			for _, o := range want {
				delete(o.GetLabels(), "app.kubernetes.io/version")
				o.GetLabels()[ManagedByLabel] = Manager
				switch o := o.(type) {
				case *appsv1.Deployment:
					if *o.Spec.Replicas == 1 { // Kubernetes' default
						o.Spec.Replicas = nil
					}
				case *batchv1.Job: // The operator's is no hook, and runs as the controller does.
					pod, ours := &o.Spec.Template.Spec, prune.Spec.Template.Spec
					o.Annotations, pod.ServiceAccountName = nil, ours.ServiceAccountName
					pod.Containers[0].Command, pod.Containers[0].Args = ours.Containers[0].Command, ours.Containers[0].Args
					pod.Containers[0].Env = append(pod.Containers[0].Env, c.spec.Operand.MasterEnvs...)
				}
			}
			defaultVersion := cmp.Comparer(func(a, b corev1.ObjectFieldSelector) bool { return a.FieldPath == b.FieldPath })
			if diff := cmp.Diff(want, got, defaultVersion); diff != "" {
				t.Errorf("-chart +operator:\n%s", diff)
			}
		})
	}
}

func TestTellsNFDsImages(t *testing.T) {
	for image, want := range map[string]bool{
		"registry.k8s.io/nfd/node-feature-discovery:v0.19.0":             true,
		"registry.example/ose-node-feature-discovery-rhel9@sha256:74622": true,
		"mirror.example:5000/nfd":                                        true,
		"registry.example/node-feature-discovery/earmark:v1":             false,
		"registry.example/earmark:was-node-feature-discovery":            false,
		"": false,
	} {
		_, err := defaultInstall().Check(operatorv1.Spec{Operand: operatorv1.Operand{Image: image}})
		if errors.Is(err, ErrNFDImage) != want || !want && err != nil {
			t.Errorf("%q: %v", image, err)
		}
	}
}

func TestFaultsNameTheirField(t *testing.T) {
	config := func(text string) operatorv1.Spec {
		return operatorv1.Spec{WorkerConfig: operatorv1.ConfigFile{ConfigData: text}}
	}
	tolerating := func(t corev1.Toleration) operatorv1.Spec {
		return operatorv1.Spec{Operand: operatorv1.Operand{WorkerTolerations: []corev1.Toleration{{Operator: "Exists"}, t}}}
	}
	for want, spec := range map[string]operatorv1.Spec{
		`workerTolerations[1]: operator "exists"`:        tolerating(corev1.Toleration{Key: "a", Operator: "exists"}),
		`workerTolerations[1]: effect "noexecute"`:       tolerating(corev1.Toleration{Key: "a", Effect: "noexecute"}),
		`workerTolerations[1]: "a=b" is not`:             tolerating(corev1.Toleration{Key: "a=b"}),
		"workerTolerations[1]: the operator Exists":      tolerating(corev1.Toleration{Key: "a", Operator: "Exists", Value: "b"}),
		"workerTolerations[1]: tolerationSeconds":        tolerating(corev1.Toleration{Key: "a", TolerationSeconds: new(int64(5))}),
		"masterTolerations[0]: with no key":              {Operand: operatorv1.Operand{MasterTolerations: []corev1.Toleration{{Effect: "NoSchedule"}}}},
		"spec.labelWhiteList: error parsing":             {LabelWhiteList: "("},
		"spec.instance: ":                                {Instance: "a b"},
		"spec.operand.servicePort: 70000":                {Operand: operatorv1.Operand{ServicePort: 70000}},
		`spec.operand.imagePullPolicy: "always"`:         {Operand: operatorv1.Operand{ImagePullPolicy: "always"}},
		"spec.workerConfig.configData:1":                 config("core: ["),
		"spec.workerConfig.configData:3":                 config("core: {}\n---\ncore: {}"),
		"spec.workerConfig.configData: core.publishForm": config("core: {publishForm: tiny}"),
	} {
		if _, err := defaultInstall().Check(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReportsOnlyDeadFieldsThatAreUsed(t *testing.T) {
	for text, want := range map[string]int{"": 0, "# - name: example\n": 0, "- name: mine": 1} {
		ignored, err := defaultInstall().Check(operatorv1.Spec{
			CustomConfig: operatorv1.ConfigFile{ConfigData: text},
			WorkerConfig: operatorv1.ConfigFile{ConfigData: "\ufeffcore:\r\n  sleepInterval: 5s\r\n"},
		})
		if err != nil || len(ignored) != want {
			t.Errorf("%q: %q, %v", text, ignored, err)
		}
	}
}

func TestTheKubeletDoesNotExpandTheWhiteList(t *testing.T) {
	args := defaultInstall().controller(operatorv1.Spec{LabelWhiteList: "^a$(POD_NAME)?$"}).Pod.Spec.Containers[0].Args
	if !slices.Contains(args, "-label-whitelist=^a$$(POD_NAME)?$") {
		t.Errorf("the arguments are %q", args)
	}
}
