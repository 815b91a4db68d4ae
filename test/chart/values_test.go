package chart

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func readValues(t *testing.T, path string) map[string]any {
	t.Helper()
	text, err := os.ReadFile(path)
	testenv.Must(t, err)
	var values map[string]any
	testenv.Must(t, yaml.Unmarshal(text, &values))
	return values
}

// wantWorkerConfig checks that worker.config reaches the agent's file unchanged.
func wantWorkerConfig(t *testing.T, all objects, values map[string]any) {
	t.Helper()
	want, found, err := unstructured.NestedMap(values, "worker", "config")
	if err != nil || !found {
		t.Fatalf("the values have no worker.config: %v", err)
	}
	var got map[string]any
	files := field[corev1.ConfigMap](t, all.find(t, "ConfigMap", "agent")).Data
	testenv.Must(t, yaml.Unmarshal([]byte(files["nfd-worker.conf"]), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRealNFDValuesAreAccepted(t *testing.T) {
	for file, pick := range map[string]func(map[string]any) any{
		"nvidia-device-plugin.values.yaml":        func(v map[string]any) any { return v["nfd"] },
		"homelab-legacy-matchon.helmrelease.yaml": func(v map[string]any) any { return v["spec"].(map[string]any)["values"] },
		"homelab-negated-sources.kustomization.yaml": func(v map[string]any) any {
			return v["helmCharts"].([]any)[0].(map[string]any)["valuesInline"]
		},
	} {
		t.Run(file, func(t *testing.T) {
			values := pick(readValues(t, repo.Shared(t, "configs", file))).(map[string]any)
			text, err := yaml.Marshal(values)
			testenv.Must(t, err)
			path := filepath.Join(t.TempDir(), "values.yaml")
			testenv.Must(t, os.WriteFile(path, text, 0o600))
			wantWorkerConfig(t, render(t, "--values", path), values)
		})
	}
}

func TestBadValuesNameTheField(t *testing.T) {
	for value, want := range map[string]string{
		"master.replicas=2":                         "replicas",
		"topologyUpdater.enabled=true":              "enabled",
		"workers.enable=false":                      "workers",
		"worker.ownerRefs={node,daemonset}":         "/worker/ownerRefs/1",
		"gc.interval=hourly":                        "/gc/interval",
		"master.instance=-x":                        "/master/instance",
		"worker.port=0":                             "/worker/port",
		"nameOverride=My NFD":                       "/nameOverride",
		"worker.labels.tier=1":                      "/worker/labels/tier",
		"operator.nodeFeatureDiscovery.create=true": "without operator.enable",
		"image.tag=1":                               "/image/tag",
		"topologyUpdater.kubeletStateDir=state":     "/topologyUpdater/kubeletStateDir",
	} {
		if _, err := template(t, "--set", value); err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], want) {
			t.Errorf("%s: got %v, want an error that names %s", value, err, want)
		}
	}
}

func TestCollectionCanBeTurnedOffWithAZero(t *testing.T) {
	text, err := yaml.Marshal(render(t, "--set=gc.interval=0").find(t, "Deployment", "controller"))
	if testenv.Must(t, err); !strings.Contains(string(text), "-gc-interval=0\n") {
		t.Errorf("got %s", text)
	}
}

func TestWhatHelmMayHaveRespeltIsRefused(t *testing.T) {
	for sources, want := range map[string]string{
		`pci: {deviceClassWhitelist: ["03", 0302]}`:                                      "worker.config.sources.pci.deviceClassWhitelist[1]: Helm read this as 194",
		`custom: [{matchFeatures: [{matchExpressions: {device: 1e30}}]}]`:                "custom[0].matchFeatures[0].matchExpressions.device: Helm read this as 1e+30",
		`custom: [{matchFeatures: [{matchExpressions: {X86: [y]}}]}]`:                    "X86[0]: Helm read this as true",
		`custom: [{matchFeatures: [{matchExpressions: {class: ["0300"], i915: null}}]}]`: "",
		`network: {includePodInterfaces: true}`:                                          "",
	} {
		path := filepath.Join(t.TempDir(), "values.yaml")
		testenv.Must(t, os.WriteFile(path, []byte("worker: {config: {sources: {"+sources+"}}}"), 0o600))
		if _, err := template(t, "-f", path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sources, err, want)
		}
	}
}

func TestTheOperatorDropsNoSettingUnnoticed(t *testing.T) {
	for value, want := range map[string]string{
		"worker.config.core.sleepInterval=5m":   "worker.config: has no effect with operator.enable; set spec.workerConfig.configData",
		"master.enableTaints=true":              "set spec.enableTaints",
		"master.denyLabelNs={example.com}":      "master.denyLabelNs: has no effect with operator.enable; the operator has no such setting",
		"topologyUpdater.enable=true":           "set spec.topologyUpdater",
		"worker.extraArgs={-label-sources=pci}": "worker.extraArgs: has no effect",
		"worker.extraVolumeMounts[0].name=x":    "worker.extraVolumeMounts: has no effect",
		"featureGates.DisableAutoPrefix=true":   "featureGates: has no effect",
		"master.extraEnvs[0].name=x":            "set spec.operand.masterEnvs",
		"postDeleteCleanup=true":                "set spec.prunerOnDelete",
	} {
		if _, err := template(t, "--set=operator.enable=true", "--set", value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", value, err, want)
		}
	}
}

func TestAnInstallWithNoControllerMissesNoLeader(t *testing.T) {
	for controller, want := range map[string]bool{"master.enable=true": true, "master.enable=false": false, "master.enable=false,operator.enable=true": true} {
		text, err := yaml.Marshal(render(t, "--set=prometheus.alerts.enable=true", "--set", controller).find(t, "PrometheusRule", "alerts"))
		testenv.Must(t, err)
		if got := strings.Contains(string(text), "EarmarkNoLeader"); got != want {
			t.Errorf("%s: the alert is there: %v, want %v", controller, got, want)
		}
	}
}

func TestSwitchesChooseThePods(t *testing.T) {
	for values, want := range map[string][]string{
		"nameOverride=":               {"agent", "controller"}, // no hook: uninstalling leaves the labels
		"postDeleteCleanup=true":      {"agent", "controller", "prune"},
		"topologyUpdater.enable=true": {"agent", "cleanup-topology", "controller", "topology"},
		"operator.enable=true":        {"operator"},
		"master.enable=false,worker.enable=false,machines.enable=true": {"machines"},
	} {
		if got := slices.Sorted(maps.Keys(render(t, "--set", values).pods(t))); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", values, got, want)
		}
	}
}

func TestValuesReachThePrograms(t *testing.T) {
	all := render(t, everything)
	wantWorkerConfig(t, all, readValues(t, "testdata/everything.yaml"))
	gates := "-feature-gates=DisableAutoPrefix=false,NodeFeatureGroupAPI=true"
	for name, want := range map[string][]string{
		"controller": {
			"-port=9001", "-enable-leader-election", "-gc-interval=30m", "-gc-grace=5m", "-enable-taints=true",
			"-extra-label-ns=a.example.com,b.example.com", gates, "-instance=blue", "-nfd-api-parallelism=20", "-resync-period=2h",
		},
		"agent": {"-port=9002", "-host-root=/host", "-owner-refs=node,pod,ds", gates},
		"prune": {"--instance=blue"},
	} {
		if diff := cmp.Diff(want, all.pods(t)[name].Spec.Containers[0].Args); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyItsOwnConfigurationRollsAPod(t *testing.T) {
	before, after := render(t).pods(t), render(t, "--set=worker.config.core.sleepInterval=5m").pods(t)
	if cmp.Equal(before["agent"], after["agent"]) {
		t.Error("the agent's pods would not be replaced")
	}
	if diff := cmp.Diff(before["controller"], after["controller"]); diff != "" {
		t.Errorf("the controller would be replaced: %s", diff)
	}
}

func TestProbesFollowThePort(t *testing.T) {
	pods := render(t, everything).pods(t)
	for name, port := range map[string]int{"controller": 9001, "agent": 9002, "topology": 9003, "machines": 9004} {
		c := pods[name].Spec.Containers[0]
		if !slices.Contains(c.Args, "-port="+strconv.Itoa(port)) || int(c.Ports[0].ContainerPort) != port {
			t.Errorf("%s: arguments %v and ports %v, want port %d", name, c.Args, c.Ports, port)
		}
		for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
			if probe.HTTPGet.Port.String() != c.Ports[0].Name {
				t.Errorf("%s: a probe goes to %v", name, probe.HTTPGet.Port)
			}
		}
	}
}

func TestExporterMayReachTheKubelet(t *testing.T) {
	policy := field[networkingv1.NetworkPolicy](t, render(t, everything).find(t, "NetworkPolicy", "topology"))
	if !slices.ContainsFunc(policy.Spec.Egress[0].Ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port.IntValue() == 10250 }) {
		t.Errorf("egress is %v", policy.Spec.Egress)
	}
}

func TestHostFoldersAreTheRealOnesAndReadOnly(t *testing.T) {
	want := map[string]map[string]string{
		"agent": {
			"/sys": "/host/sys", "/boot": "/host/boot", "/etc": "/host/etc",
			"/lib": "/host/lib", "/usr/lib": "/host/usr/lib", "/usr/src": "/host/usr/src",
		},
		"topology": {"/sys": "/host/sys", "/var/lib/k0s/kubelet": "/host/var/lib/kubelet", "/run/kubelet": "/kubelet/pod-resources"},
	}
	for name, pod := range everyPod(t) {
		got := map[string]string{}
		for _, volume := range pod.Spec.Volumes {
			for _, mount := range pod.Spec.Containers[0].VolumeMounts {
				if volume.HostPath != nil && mount.Name == volume.Name {
					got[volume.HostPath.Path] = mount.MountPath
					if !mount.ReadOnly {
						t.Errorf("%s may write %s", name, volume.HostPath.Path)
					}
				}
			}
		}
		if !maps.Equal(got, want[name]) {
			t.Errorf("%s mounts %v, want %v", name, got, want[name])
		}
	}
}

func TestSecurityContextsArePinned(t *testing.T) {
	for name, pod := range everyPod(t) {
		want := &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
		if name == "topology" {
			want.RunAsNonRoot, want.RunAsUser = nil, new(int64(0))
		}
		if diff := cmp.Diff(want, pod.Spec.Containers[0].SecurityContext); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
