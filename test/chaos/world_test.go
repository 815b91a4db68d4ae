package chaos

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/rig"
)

// lastingRules add to the fleet's every other kind of output, and a label for each device that is plugged in.
const lastingRules = `
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: outputs}
spec:
  rules:
    - name: gpu
      when: pci.device.exists(d, d.vendor == "10de")
      taints: [{key: feature.node.kubernetes.io/gpu, value: "true", effect: NoSchedule}]
      extendedResources: {gpus: "8"}
      conditions: [{type: HasGPUs, reason: Found}]
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: plugged-in}
spec:
  rules:
    - name: devices
      labelsTemplate: "{{ range .pci.device }}{{ .device }}-device=true\n{{ end }}"
      matchFeatures: [{feature: pci.device, matchExpressions: {class: {op: In, value: ["ff00"]}}}]
    - name: vendor
      labels: {vendor-card: "true"}
      matchFeatures: [{feature: vendor.card, matchExpressions: {present: {op: Exists}}}]`

const leaseDuration = 3 * time.Second

// world is the cluster, and the run's own account of what should be on it.
type world struct {
	*testenv.Cluster
	t        *testing.T
	random   *rand.Rand
	fleet    *fleet.Fleet
	etcd     *clientv3.Client
	observer *observer

	toControllers, toAgents *proxy
	program, kubeconfig     string
	replicas                [2]replica
	exits                   int

	hosts []*host
	// rules has each rule object as it is when it is not broken.
	rules  map[string]*unstructured.Unstructured
	broken map[string]bool
	// passing are the rule objects that come and go.
	passing [6]passingRule
	serial  int
}

// host is one simulated node.
type host struct {
	index int
	// bare is the Node as it would be without Earmark.
	bare  *corev1.Node
	pod   testenv.Identity
	agent *rig.Agent
	// devices and files are the serials of what has been added to the fleet's report.
	devices, files []string
	unreadable     *report.Unreadable
	vendor         bool
	// beat is the value of beatLabel in its vendor's NodeFeature.
	beat string
}

type replica struct {
	*testenv.Process
	pod string
	// ending is set once the run has told it to stop.
	ending bool
}

func newWorld(t *testing.T, seed uint64, nodes int) *world {
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t)
	f, err := fleet.New(fleet.Options{Seed: seed})
	testenv.Must(t, err)
	w := &world{
		Cluster: c, t: t, random: rand.New(rand.NewPCG(seed, 0)), fleet: f, etcd: rig.Etcd(t, c), observer: newObserver(),
		toControllers: newProxy(t, c), toAgents: newProxy(t, c), program: testenv.Build(t, "earmark"),
		hosts: make([]*host, nodes), rules: map[string]*unstructured.Unstructured{}, broken: map[string]bool{},
	}
	w.kubeconfig = w.toControllers.kubeconfig(t, c.As(t, "controller"))
	rig.WatchNodes(t, w.etcd, w.observer.see)
	for _, o := range testenv.Decode(t, strings.Join([]string{fleet.Rules, fleet.CELRules, lastingRules}, "\n---\n")) {
		w.setRule(o)
	}
	for slot := range w.passing {
		w.replaceRuleIn(slot)
	}
	rig.Each(t, nodes, 4, func(i int) {
		h := &host{index: i, bare: withForeignKeys(f.Node(i)), vendor: i%20 == 0, devices: []string{fmt.Sprintf("serial-0%06d", i)}}
		testenv.Must(t, c.Client.Create(context.Background(), h.bare.DeepCopy()))
		h.pod, w.hosts[i] = c.AsPodOn(t, "agent", h.bare.Name), h
		if h.vendor {
			w.create(vendorObject(h))
		}
		w.startAgent(h)
		testenv.Eventually(t, h.agent.Ready)
	})
	for i := range w.replicas {
		w.startReplica(i, true)
	}
	return w
}

// withForeignKeys adds one of each kind. Rules give the rack label too, and Earmark never gave the one in its own domain.
func withForeignKeys(node *corev1.Node) *corev1.Node {
	node.Labels[foreign+"rack"], node.Labels[fleet.Domain+"by-hand"], node.Annotations[foreign+"owner"] = "a", "true", "lab"
	node.Spec.Taints = []corev1.Taint{{Key: foreign + "dedicated", Value: "lab", Effect: corev1.TaintEffectNoSchedule}}
	node.Status.Capacity[foreign+"dongles"], node.Status.Allocatable[foreign+"dongles"] = resource.MustParse("4"), resource.MustParse("4")
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: "KernelDeadlock", Status: corev1.ConditionFalse})
	return node
}

func (w *world) nextSerial() string {
	w.serial++
	return fmt.Sprintf("serial-%06d", w.serial)
}

// report is what the host's agent finds now. What it cannot read it has also forgotten, as after a restart.
func (w *world) report(h *host) report.Report {
	r := w.fleet.Report(h.index)
	r.Origins = map[string]string{}
	for _, serial := range h.devices {
		r.Features.Add("pci.device", feature.Instances(map[string]string{"class": "ff00", "vendor": "ffff", "device": serial}))
	}
	for _, serial := range h.files {
		r.Labels[serial+"-file"], r.Origins[serial+"-file"] = "true", report.FileOrigin+serial
	}
	if u := h.unreadable; u != nil {
		r.Unreadable = []report.Unreadable{*u}
		maps.DeleteFunc(r.Features, func(name string, _ *feature.Set) bool { return slices.Contains(u.Features, name) })
		maps.DeleteFunc(r.Labels, func(name, _ string) bool {
			return u.Covers(r.Origins[name]) || u.Covers(strings.TrimPrefix(name, fleet.Domain))
		})
		maps.DeleteFunc(r.Origins, func(name, _ string) bool { return r.Labels[name] == "" })
	}
	return r
}

func (w *world) startAgent(h *host) {
	options := publish.Options{Node: h.bare.Name, PodName: h.pod.Pod.Name, PodUID: string(h.pod.Pod.UID)}
	h.agent = rig.StartAgent(w.t, w.toAgents.config(h.pod), options, w.report(h))
}

// publish tells the host's agent, if it is running, of a change.
func (w *world) publish(h *host) {
	if h.agent != nil {
		h.agent.Set(w.report(h))
	}
}

// startReplica starts a controller in the same pod as before, where it need not wait for its own Lease, or in a new one.
func (w *world) startReplica(i int, newPod bool) {
	r := &w.replicas[i]
	if newPod {
		r.pod = w.nextSerial()
	}
	args := []string{
		"controller", "-kubeconfig", w.kubeconfig, "-bind-address", "127.0.0.1", "-port", strconv.Itoa(testenv.FreePort(w.t)),
		"-enable-leader-election", "-enable-taints", "-informer-page-size", "40",
		"-options", fmt.Sprintf("{leaderElection: {leaseDuration: %s, renewDeadline: 2500ms, retryPeriod: 200ms}}", leaseDuration),
	}
	// This choice must not draw on the seed, as a replica that loses the Lease is started at no fixed step.
	streaming := "KUBE_FEATURE_WatchListClient=" + strconv.FormatBool(rand.N(3) > 0)
	r.Process, r.ending = testenv.Run(quietOnFailure{w.t}, w.program, args, append(w.Env(), "POD_UID="+r.pod, streaming)...), false
}

// quietOnFailure keeps the output of a hundred dead controllers out of a failure.
type quietOnFailure struct{ *testing.T }

func (quietOnFailure) Failed() bool { return false }

// supervise does the kubelet's part. A controller may exit by itself only for losing the Lease.
func (w *world) supervise() {
	for i, r := range w.replicas {
		if !r.Exited() {
			continue
		}
		if !r.ending {
			if w.exits++; !strings.Contains(r.Output(), "lost the Lease") {
				w.t.Fatalf("a controller exited:\n%s", r.Tail(40))
			}
		}
		w.startReplica(i, false)
	}
}

// retry outlasts an API server that is still warming up.
func (w *world) retry(request func(context.Context) error) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error { return request(context.Background()) })
}

// editByHand changes a Node as a person would. The change must be safe to make twice.
func (w *world) editByHand(h *host, change func(*corev1.Node)) {
	serial := w.nextSerial()
	edit := func(node *corev1.Node) {
		change(node)
		node.Annotations[handAnnotation] = serial
	}
	edit(h.bare)
	w.retry(func(ctx context.Context) error {
		node, err := w.Clientset.CoreV1().Nodes().Get(ctx, h.bare.Name, metav1.GetOptions{})
		if err != nil || node.Annotations[handAnnotation] == serial {
			return err
		}
		edit(node)
		_, err = w.Clientset.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
