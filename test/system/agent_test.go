package system

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/testenv"
)

const (
	featuresDir = "etc/kubernetes/node-feature-discovery/features.d/"
	gpuLabel    = "pci-0302_10de.present=true"
)

// machine is a Node, a fixture host with two GPUs, and its agent.
type machine struct {
	*hosttest.Host
	w        *world
	node     string
	identity testenv.Identity
	agent    *testenv.Process
}

func (w *world) newMachine(name string) *machine {
	m := &machine{Host: hosttest.New(w.t), w: w, node: w.addNode(name)}
	m.AddGPUs(2)
	m.Mkdir(featuresDir)
	m.identity = w.AsPodOn(w.t, "agent", name)
	return m
}

// start polls every second, as a fixture host sends no device events.
func (m *machine) start() {
	args := []string{"-kubeconfig", m.identity.Kubeconfig, "-host-root", m.Root, "-bind-address=127.0.0.1", "-port=0", "-options", "{core: {sleepInterval: 1s}}"}
	m.agent = testenv.Run(m.w.t, testenv.Build(m.w.t, "earmark-agent"), args, m.identity.Env()...)
}

func (m *machine) key() *nfdv1.NodeFeature {
	return &nfdv1.NodeFeature{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: m.node}}
}

func (m *machine) awaitObject(accept func(*nfdv1.NodeFeature) bool) *nfdv1.NodeFeature {
	m.w.t.Helper()
	var o *nfdv1.NodeFeature
	testenv.Eventually(m.w.t, func() error {
		o = m.key()
		if err := m.w.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o); err != nil || accept(o) {
			return err
		}
		return fmt.Errorf("the NodeFeature has %+v", o.ObjectMeta)
	})
	return o
}

func anyObject(*nfdv1.NodeFeature) bool { return true }

func (w *world) countGPUs() {
	w.rules("count-gpus", `name: count, labelsTemplate: "gpus={{ len .pci.device }}", taints: [{key: example.com/gpu, effect: NoSchedule}],
		matchFeatures: [{feature: pci.device, matchExpressions: {vendor: {op: In, value: [10de]}}}]`)
}

func TestWithAgents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testenv.Options{})
	w.StartControllerManager(t, "garbagecollector")
	w.startController()
	w.countGPUs()
	for name, test := range map[string]func(*world){
		"only the Node's deletion collects the object": ownership,
		"a deleted object comes back":                  deletedObject,
		"a Node registers again":                       registersAgain,
		"a feature file is rewritten, then deleted":    featureFile,
		"a read fails, then a device goes":             failedRead,
		"a set is deleted or squatted":                 brokenSet,
		"a thousand feature files":                     manyFiles,
		"a long node name":                             longName,
	} {
		w.run(name, func(w *world) {
			w.t.Parallel()
			test(w)
		})
	}
}

func ownership(w *world) {
	m := w.newMachine("owned")
	daemonSet := w.apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agents}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: agent, image: earmark}]}}}}`)
	pod := m.identity.Pod
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(daemonSet, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	testenv.Must(w.t, w.Client.Update(context.Background(), pod))
	m.start()
	stayed := w.keep(m.node, gpuLabel, "gpus=2", "taint example.com/gpu")
	before := m.awaitObject(anyObject)
	w.await(m.node, notHeld)

	m.agent.Stop()
	daemonSet.delete()
	w.awaitGone(pod)
	w.awaitHeld(m.node, "the agent's pod has stopped")
	stayed()
	if after := m.awaitObject(anyObject); after.UID != before.UID {
		w.t.Error("the NodeFeature went with the pod")
	}

	testenv.Must(w.t, w.Client.Delete(context.Background(), w.get(m.node)))
	w.awaitGone(m.key())
}

func deletedObject(w *world) {
	m := w.newMachine("deleted")
	m.start()
	defer w.keep(m.node, gpuLabel, "gpus=2", "taint example.com/gpu")()
	before := m.awaitObject(anyObject)
	testenv.Must(w.t, w.Client.Delete(context.Background(), before))
	m.awaitObject(func(o *nfdv1.NodeFeature) bool { return o.UID != before.UID })
	m.Write(featuresDir+"after", "after")
	w.await(m.node, "after=true", notHeld)
}

func registersAgain(w *world) {
	m := w.newMachine("again")
	m.start()
	for range 2 {
		testenv.Must(w.t, w.Client.Delete(context.Background(), w.await(m.node, gpuLabel, "gpus=2")))
		w.addNode(m.node)
	}
	node := w.await(m.node, gpuLabel, "gpus=2", "taint example.com/gpu")
	m.awaitObject(func(o *nfdv1.NodeFeature) bool {
		return len(o.OwnerReferences) == 1 && o.OwnerReferences[0].UID == node.UID
	})
}

func featureFile(w *world) {
	m := w.newMachine("file")
	w.rules("file", `name: r, labels: {from-file: "@local.label.firmware"}, matchFeatures: [{feature: local.label, matchExpressions: {firmware: {op: Exists}}}]`)
	m.Write(featuresDir+"vendor", "firmware=7\n")
	m.start()
	stayed := w.keep(m.node, "firmware=7", "from-file=7")

	began := time.Now()
	file, err := os.Create(m.Path(featuresDir + "vendor"))
	testenv.Must(w.t, err)
	time.Sleep(300 * time.Millisecond) // The slow writer is the case under test.
	_, err = file.WriteString("firmware=7\nrewritten\n")
	testenv.Must(w.t, err)
	testenv.Must(w.t, file.Close())
	if took := time.Since(began); took > 700*time.Millisecond {
		w.t.Skipf("this machine is so busy that the rewrite took %s, which may count as a removal", took)
	}
	w.await(m.node, "rewritten=true")
	stayed()

	m.Remove(featuresDir + "vendor")
	w.await(m.node, "!firmware", "!from-file", "!rewritten", notHeld)
}

func failedRead(w *world) {
	m := w.newMachine("unreadable")
	m.Write(featuresDir+"other", "other")
	m.start()
	stayed := w.keep(m.node, gpuLabel, "gpus=2", "taint example.com/gpu")
	repair := m.Break(hosttest.PCIDir(hosttest.GPU(0).Address) + "/vendor")
	w.awaitHeld(m.node, "vendor")

	// A new agent has no last good value to send.
	m.agent.Kill()
	m.Remove(featuresDir + "other")
	m.start()
	w.await(m.node, "!other")
	repair()
	w.await(m.node, notHeld)
	stayed()

	m.RemovePCI(hosttest.GPU(1).Address)
	w.await(m.node, "gpus=1")
	m.RemovePCI(hosttest.GPU(0).Address)
	w.await(m.node, "!gpus", "!pci-0302_10de.present", "!taint example.com/gpu", notHeld)
}

func brokenSet(w *world) {
	m := w.newMachine("sets")
	// With this many, the list is large enough to share, and unlike any other test's.
	m.AddGPUs(13)
	m.start()
	defer w.keep(m.node, gpuLabel, "gpus=13", "taint example.com/gpu")()
	refs, err := report.ParseRefs(m.awaitObject(anyObject).Annotations[earmark.SetsAnnotation])
	testenv.Must(w.t, err)
	set := &earmark.FeatureSet{}
	for _, ref := range refs {
		if ref.Feature == "pci.device" {
			testenv.Must(w.t, w.Client.Get(context.Background(), client.ObjectKey{Namespace: testenv.Namespace, Name: ref.Set}, set))
		}
	}
	right := set.Spec
	healed := func() {
		gone := set.UID
		testenv.Eventually(w.t, func() error {
			if err := w.Client.Get(context.Background(), client.ObjectKeyFromObject(set), set); err != nil || set.UID != gone && set.Spec == right {
				return err
			}
			return fmt.Errorf("FeatureSet %s has not healed", set.Name)
		})
		m.awaitObject(func(o *nfdv1.NodeFeature) bool { return o.Annotations[earmark.ResendAnnotation] == "" })
		w.await(m.node, notHeld)
	}

	testenv.Must(w.t, w.Client.Delete(context.Background(), set))
	healed()

	m.agent.Kill()
	testenv.Must(w.t, w.Client.Delete(context.Background(), set))
	w.awaitHeld(m.node, "FeatureSet "+set.Name)
	squatter := &earmark.FeatureSet{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name}, Spec: earmark.FeatureSetSpec{
		Feature: "pci.device", Content: `{"instances":{"pci.device":{"elements":[]}}}`,
	}}
	agent, err := client.New(m.identity.Config, client.Options{Scheme: w.Client.Scheme()})
	testenv.Must(w.t, err)
	lasting := squatter.DeepCopy()
	lasting.Finalizers = []string{"example.com/stay"}
	contains(w.t, fmt.Sprint(agent.Create(context.Background(), lasting)), "no finalizers")
	testenv.Must(w.t, agent.Create(context.Background(), squatter))
	w.awaitGone(squatter)
	m.start()
	healed()
}

// The names of these files and labels are more than the agent puts in annotations.
func manyFiles(w *world) {
	m := w.newMachine("many")
	name := func(i int) string { return fmt.Sprintf("%s%s-%d", featuresDir, strings.Repeat("n", 180), i) }
	for i := range 1000 {
		m.Write(name(i), fmt.Sprintf("a%d=1\nb%[1]d=2\n", i))
	}
	m.start()
	defer w.keep(m.node, "a0=1", "b999=2")()

	m.agent.Kill()
	m.Write(name(0), "\x00")
	m.start()
	w.awaitHeld(m.node, "2 keys")
}

func longName(w *world) {
	m := w.newMachine(strings.Repeat("long.", 40) + "example")
	m.start()
	w.await(m.node, gpuLabel, "gpus=2")
}

func TestAPIServerDown(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	// Without the watch cache for Nodes, the observer can resume where it was.
	w := newWorld(t, testenv.Options{APIServerArgs: []string{"--watch-cache-sizes=nodes#0"}})
	c := w.startController()
	w.countGPUs()
	m := w.newMachine("outage")
	m.start()
	defer w.keep(m.node, gpuLabel, "gpus", "taint example.com/gpu")()

	w.APIServer.Kill()
	m.RemovePCI(hosttest.GPU(1).Address)
	m.Write(featuresDir+"during", "during")
	testenv.Eventually(t, func() error {
		if _, err := c.fetch("/readyz"); err == nil {
			return fmt.Errorf("the controller says that it is ready")
		}
		return nil
	})
	if _, err := c.fetch("/healthz"); err != nil {
		t.Errorf("an outage must not get the controller restarted: %v", err)
	}

	w.StartAPIServer(t)
	w.await(m.node, "gpus=1", "during=true")
	testenv.Eventually(t, func() error {
		_, err := c.fetch("/readyz")
		return err
	})
	if m.agent.Exited() {
		t.Error("the agent exited")
	}

	// The controller sleeps through a second outage and a deletion, so only a new list can tell it.
	rule := w.rules("missed", `name: r, labels: {missed: "1"}`)
	w.await(m.node, "missed=1")
	c.Signal(syscall.SIGSTOP)
	w.APIServer.Kill()
	w.StartAPIServer(t)
	rule.delete()
	c.Signal(syscall.SIGCONT)
	w.await(m.node, "!missed")

	metrics, err := c.fetch("/metrics")
	testenv.Must(t, err)
	if strings.Contains(metrics, `"`+m.node+`"`) {
		t.Error("a metric names a node, so the series grow with the fleet")
	}
}
