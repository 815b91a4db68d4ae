package migration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// install is NFD's workloads and ConfigMaps, with no pods.
type install struct {
	// metadata goes into each workload's.
	namespace, metadata      string
	masterArgs, masterConfig string
	workerArgs, workerConfig string
	// mounts and volumes are more of the worker's.
	mounts, volumes string
}

func workload(kind, namespace, name, metadata, container, pod string) string {
	return fmt.Sprintf(`
---
apiVersion: apps/v1
kind: %s
metadata: {namespace: %s, name: %s, %s}
spec:
  selector: {matchLabels: {app: %[3]s}}
  template: {metadata: {labels: {app: %[3]s}}, spec: {containers: [{name: main, %[5]s}], %[6]s}}`, kind, namespace, name, metadata, container, pod)
}

func (i install) String() string {
	data, _ := json.Marshal(map[string]string{"nfd-master.conf": i.masterConfig, "worker": i.workerConfig})
	const mount = "{name: conf, mountPath: /etc/kubernetes/node-feature-discovery}"
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: conf}, data: %s}", i.namespace, data) +
		workload("Deployment", i.namespace, "master", i.metadata, "image: nfd, command: [nfd-master], args: ["+i.masterArgs+"], volumeMounts: ["+mount+"]",
			"volumes: [{name: conf, configMap: {name: conf}}]") +
		workload("DaemonSet", i.namespace, "worker", i.metadata, "image: nfd, command: [/usr/bin/nfd-worker], args: ["+i.workerArgs+"], volumeMounts: ["+mount+", "+i.mounts+"]",
			"nodeSelector: {pool: gpu}, volumes: [{name: conf, configMap: {name: conf, items: [{key: worker, path: nfd-worker.conf}]}}, "+i.volumes+"]")
}

func helmMetadata(namespace, chart string) string {
	return "labels: {helm.sh/chart: " + chart + "}, annotations: {meta.helm.sh/release-name: rel, meta.helm.sh/release-namespace: " + namespace + "}"
}

const labelledNode = `
---
apiVersion: v1
kind: Node
metadata: {name: one, labels: {example.com/a: "1"}, annotations: {nfd.node.kubernetes.io/feature-labels: example.com/a}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata: {namespace: %s, name: one, labels: {nfd.node.kubernetes.io/node-name: one}, annotations: {%s}}
spec: {labels: {example.com/a: "1"}}`

func TestCommand(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t)
	// The command runs as an account that can only read.
	c.Apply(t, `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: earmark-reader}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{kind: ServiceAccount, namespace: earmark, name: earmark-reader}]`)
	reader := newUser(t, c.As(t, "reader").Kubeconfig)
	testenv.Eventually(t, func() error {
		if _, errs, code := reader.try("earmark migrate"); code != 1 || !strings.Contains(errs, "no NFD was found") {
			return fmt.Errorf("exit code %d: %s", code, errs)
		}
		return nil
	})
	run := func(name, documents string, test func(*testing.T, user)) {
		t.Run(name, func(t *testing.T) {
			objects := testenv.Decode(t, "---\n"+documents)
			c.ApplyObjects(t, objects...)
			test(t, user{t, reader.dir, reader.env})
			for _, o := range objects {
				if o.GetKind() != "Namespace" {
					testenv.Must(t, c.Client.Delete(t.Context(), o))
				}
			}
		})
	}
	node := fmt.Sprintf(labelledNode, "nfd", "nfd.node.kubernetes.io/worker.version: v0.19.0")

	run("helm", install{namespace: "nfd", metadata: helmMetadata("nfd", "node-feature-discovery-0.19.0")}.String()+node, func(t *testing.T, u user) {
		a := u.migrate("")
		if !a.Ready || len(a.Groups) > 0 || a.NFD.Method != "helm" {
			t.Errorf("got %+v", a)
		}
		inOrder(t, a.script(), "apply --server-side", "-n nfd scale deployment/master --replicas=0", "wait --for=delete pod -l app=master",
			"master.enable=false", "earmark migrate -n earmark", "Start Earmark's controller", "helm -n nfd uninstall rel --no-hooks")
		inOrder(t, u.run("earmark migrate --context earmark-local"), "the Helm release rel", "0 of 1 node would change", "prunes every Node",
			"kubectl --context earmark-local", "helm --kube-context earmark-local", "Ready for Earmark")
		inOrder(t, u.migrate("-n nfd").script(), "scale deployment/master", "delete daemonset/worker", "master.enable=false")
	})

	run("a change", install{namespace: "nfd", masterArgs: "--deny-label-ns, example.com"}.String()+node, func(t *testing.T, u user) {
		a := u.migrate("")
		if got := fmt.Sprint(a.Groups); a.Ready || got != "[{[one] [{remove example.com/a}]}]" {
			t.Errorf("ready is %v, with %s", a.Ready, got)
		}
		inOrder(t, a.notes(false), "kubectl delete -k")
		inOrder(t, a.script(), "Start Earmark's controller", "delete --ignore-not-found daemonset/worker")
	})

	run("subchart", install{namespace: "gpu", metadata: helmMetadata("gpu", "node-feature-discovery-0.19.0")}.String()+
		workload("Deployment", "gpu", "gpu-operator", helmMetadata("gpu", "gpu-operator-v1"), "image: gpu", ""), func(t *testing.T, u user) {
		a := u.migrate("")
		if a.NFD.ParentChart != "gpu-operator-v1" || strings.Contains(a.script(), "uninstall") {
			t.Errorf("got %+v", a)
		}
		inOrder(t, a.script(), "nfd.enabled=false")
	})

	run("operator", install{namespace: "nfd", metadata: "ownerReferences: [{apiVersion: nfd.openshift.io/v1, kind: NodeFeatureDiscovery, name: cr, uid: u}]"}.String()+
		workload("Deployment", "nfd", "manager", "", "image: example.com/node-feature-discovery-operator", ""), func(t *testing.T, u user) {
		a := u.migrate("")
		inOrder(t, a.script(), "scale deployment/manager", "scale deployment/master", "finalizers", "delete nodefeaturediscoveries.nfd.openshift.io/cr")
		inOrder(t, a.notes(false), "prunerOnDelete", "OpenShift")
	})

	run("several", install{namespace: "nfd"}.String()+"\n---\n"+install{namespace: "gpu", masterArgs: "-instance=gpu"}.String(), func(t *testing.T, u user) {
		_, errs, _ := u.try("earmark migrate")
		inOrder(t, errs, `--nfd-namespace gpu --instance="gpu"`, "--nfd-namespace nfd")
		inOrder(t, u.migrate("--instance gpu").notes(true), "Another master, deployment nfd/master")
	})

	for bad, wants := range map[install][]string{
		{workerConfig: "core:\n  sleepInterval: soon"}: {"ConfigMap nfd/conf, key worker:2", "sleepInterval"},
		{masterConfig: "labelWhiteList: '('"}:          {"ConfigMap nfd/conf, key nfd-master.conf", "labelWhiteList"},
		{masterArgs: "-resync-period=soon"}:            {"deployment nfd/master", "-resync-period"},
	} {
		bad.namespace = "nfd"
		run("bad "+wants[1], bad.String(), func(t *testing.T, u user) {
			_, errs, code := u.try("earmark migrate")
			if inOrder(t, errs, wants...); code != 1 {
				t.Errorf("exit code %d", code)
			}
		})
	}

	run("values", install{
		namespace: "nfd", masterArgs: `-enable-taints, -crd-controller=true, "-options={resyncPeriod: 2h}", -feature-gates=DisableAutoPrefix=true`,
		masterConfig: "enableTaints: false\nrestrictions: {denyNodeFeatureLabels: true, nodeFeatureNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: nfd, team: hw}}}",
		workerArgs:   `-label-sources, pci, "-owner-refs=pod,ds"`,
		workerConfig: "\ufeffcore: {noPublish: no, typo: 1}\r\nsources:\r\n  pci: {deviceClassWhitelist: [0300, 12]}\r\n  custom: [{name: r, labels: {v: 1.10, count: 10000000}}]\r\n",
		mounts:       "{name: rules, mountPath: /etc/kubernetes/node-feature-discovery/custom.d/more}", volumes: "{name: rules, configMap: {name: conf}}",
	}.String()+node+"\n---\n{apiVersion: v1, kind: Node, metadata: {name: tainted}, spec: {taints: [{key: a, effect: NoSchedule}]}}"+
		workload("Deployment", "nfd", "gc", "", "image: nfd, args: [nfd-gc, -gc-interval=3h]", "")+
		workload("DaemonSet", "nfd", "updater", "", "image: nfd, command: [nfd-topology-updater, -sleep-interval=3s], volumeMounts: [{name: k, mountPath: /host-var/lib/kubelet}]",
			"volumes: [{name: k, hostPath: {path: /data/kubelet}}]"), func(t *testing.T, u user) {
		a := u.migrate("")
		inOrder(t, a.notes(false), "-crd-controller", "core.typo", "tolerateAllTaints", "denyNodeFeatureLabels")
		inOrder(t, a.script(), "team=hw", "get configmap conf", "delete daemonset/updater", "delete daemonset/worker", "xargs", "master.enable=false")
		rendered := u.run("earmark migrate --print-values --image example.com:5000/earmark:v1 | helm template earmark " + repo.Path(t, "charts", "earmark") + " -f -")
		for _, want := range []string{
			"example.com:5000/earmark:v1", "enableTaints: true", "resyncPeriod: 2h0m0s", "DisableAutoPrefix=true", "- earmark\n", "-gc-interval=3h", `"0300"`, `"1.10"`,
			`"10000000"`, "-label-sources=pci", "-owner-refs=node", "pool: gpu", "custom.d/more", "-sleep-interval=3s", "/data/kubelet",
		} {
			inOrder(t, rendered, want)
		}
		// The agent must be able to read what Helm has made of the file.
		for _, o := range testenv.Decode(t, rendered) {
			if data, ok := o.Object["data"].(map[string]any); ok && o.GetName() == "earmark-agent" {
				u.env = append(u.env, fmt.Sprint("CONFIG=", data["nfd-worker.conf"]))
			}
		}
		inOrder(t, u.run(`echo "$CONFIG" > agent.conf; earmark labels --config agent.conf`), "count=10000000", "v=1.10")
	})

	const published = `
apiVersion: v1
kind: ConfigMap
metadata: {name: earmark-effective-config, labels: {earmark.dev/component: effective-config}}
data: {settings.json: '{"namespace": "earmark"}'}`
	ours := published + fmt.Sprintf(labelledNode, "earmark", "earmark.dev/agent: v1") +
		workload("Deployment", "earmark", "earmark-controller", "labels: {earmark.dev/component: controller}", "image: earmark", "")
	run("back", ours+"\n---\n"+install{namespace: "nfd"}.String(), func(t *testing.T, u user) {
		a := u.migrate("--back")
		if !a.Ready {
			t.Errorf("got %+v", a)
		}
		inOrder(t, a.script(), "scale deployment/earmark-controller --replicas=0", "xargs", "-n nfd scale deployment/master --replicas=1", "earmark.dev/record-")
	})
	run("back in the compact form", published+fmt.Sprintf(labelledNode, "earmark", "earmark.dev/agent: v1, earmark.dev/sets: kernel.config=set")+
		workload("DaemonSet", "earmark", "earmark-agent", "labels: {earmark.dev/component: agent}", "image: earmark", ""), func(t *testing.T, u user) {
		a := u.migrate("--back")
		inOrder(t, a.notes(true), "compact form", "earmark/one")
		inOrder(t, a.script(), "-publish-form=full", "migrate -n earmark --back", "delete daemonset/earmark-agent", "master.enable=false", "xargs", "Start NFD's master")
	})
	run("back with what only Earmark has", ours+`
---
{apiVersion: earmark.dev/v1alpha1, kind: NodeRule, metadata: {name: ours}, spec: {rules: [{name: r, labels: {example.com/b: "1"}}]}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: disks}
spec: {rules: [{name: r, matchFeatures: [{feature: storage.disk, matchName: {op: Exists}}]}]}`, func(t *testing.T, u user) {
		a := u.migrate("--back")
		inOrder(t, a.notes(true), "NodeFeatureRule disks reads storage.disk", "NodeRules")
		inOrder(t, fmt.Sprint(a.Groups), "remove example.com/b")
	})

	// These come last, as they change what the API server serves.
	const crd = `
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodefeaturerules.nfd.openshift.io}
spec:
  group: nfd.openshift.io
  scope: Namespaced
  names: {kind: NodeFeatureRule, plural: nodefeaturerules}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`
	c.Apply(t, crd)
	testenv.Eventually(t, func() error {
		return c.Client.Create(t.Context(), testenv.Decode(t, "{apiVersion: nfd.openshift.io/v1alpha1, kind: NodeFeatureRule, metadata: {namespace: earmark, name: theirs}}")[0])
	})
	c.Apply(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: nodefeaturerules.nfd.k8s-sigs.io, "+helmMetadata("nfd", "nfd")+"}}")
	run("CRDs", install{namespace: "nfd", metadata: helmMetadata("nfd", "nfd")}.String(), func(t *testing.T, u user) {
		a := u.migrate("")
		inOrder(t, a.notes(true), "nfd.openshift.io", "theirs")
		inOrder(t, a.notes(false), "owns nodefeaturerules.nfd.k8s-sigs.io")
		if inOrder(t, a.script(), "delete secret -l owner=helm,name=rel"); strings.Contains(a.script(), " uninstall rel") {
			t.Errorf("the steps would delete the CRD:\n%s", a.script())
		}
	})
}
