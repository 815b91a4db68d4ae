package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

const (
	// foreign is the domain of other people's keys.
	foreign = "example.com/"
	// handAnnotation grows in each of the run's own writes to a Node, which tells them from the controllers'.
	handAnnotation = foreign + "edit"
	// movingSuffix ends the names of labels whose value a rule edit may change.
	movingSuffix = "-moving"
)

// A key that is to go one day has a serial number in its name, which is never used again. So whether it may leave
// does not depend on how far behind a controller is.
var serialInName = regexp.MustCompile(`serial-[0-9]+`)

// keys flattens all that anyone owns on a Node, such as "label example.com/rack", with the values.
type keys map[string]string

func keysOf(node *corev1.Node) keys {
	all := keys{}
	for name, value := range node.Labels {
		all["label "+name] = value
	}
	for name, value := range node.Annotations {
		all["annotation "+name] = value
	}
	for _, t := range node.Spec.Taints {
		all["taint "+t.Key+":"+string(t.Effect)] = t.Value
	}
	for name, quantity := range node.Status.Capacity {
		all["capacity "+string(name)] = quantity.String()
	}
	for name, quantity := range node.Status.Allocatable {
		all["allocatable "+string(name)] = quantity.String()
	}
	for _, c := range node.Status.Conditions {
		all["condition "+string(c.Type)] = string(c.Status) + " " + c.Reason
	}
	// The record has times in it, so no two evaluations need agree on it.
	delete(all, "annotation "+earmark.RecordAnnotation)
	return all
}

func bookkeeping(key string) bool {
	return strings.HasPrefix(key, "annotation nfd.node.kubernetes.io/") || key == "annotation "+earmark.HeldAnnotation
}

// observer judges each version of a Node against the one before. It knows nothing of how Earmark decides.
type observer struct {
	mu         sync.Mutex
	nodes      map[string]keys
	released   map[string]bool
	revision   int64
	violations []string
	// versions and removals count what the controllers wrote.
	versions, removals int
}

func newObserver() *observer { return &observer{nodes: map[string]keys{}, released: map[string]bool{}} }

// release lets the keys with that serial leave from now on.
func (o *observer) release(serial string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.released[serial] = true
}

func (o *observer) see(node *corev1.Node, revision int64) {
	now := keysOf(node)
	o.mu.Lock()
	defer o.mu.Unlock()
	before, known := o.nodes[node.Name]
	o.nodes[node.Name], o.revision = now, revision
	if hand := "annotation " + handAnnotation; !known || now[hand] > before[hand] {
		return
	}
	o.versions++
	violate := func(key, what string) {
		o.violations = append(o.violations, fmt.Sprintf("%s at revision %d: %s %s", node.Name, revision, key, what))
	}
	for key, was := range before {
		switch value, present := now[key]; {
		case bookkeeping(key):
		case !present && o.released[serialInName.FindString(key)]:
			o.removals++
		case !present:
			violate(key, "left")
		case value != was && !strings.HasSuffix(key, movingSuffix):
			violate(key, fmt.Sprintf("changed from %q to %q", was, value))
		}
	}
	for key := range now {
		if _, had := before[key]; !had && strings.Contains(key, " "+foreign) {
			violate(key, "came back")
		}
	}
}

// read calls look while nothing changes.
func (o *observer) read(look func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	look()
}

func TestObserverSeesEachKindOfViolation(t *testing.T) {
	node := func(change func(*corev1.Node)) *corev1.Node {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: "n", Annotations: map[string]string{handAnnotation: "1"},
			Labels: map[string]string{"gpu": "true", "serial-1-a": "true", "serial-12-a": "true", "serial-12" + movingSuffix: "1"},
		}}
		n.Spec.Taints = []corev1.Taint{{Key: foreign + "drain", Effect: corev1.TaintEffectNoSchedule}}
		change(n)
		return n
	}
	for want, change := range map[string]func(*corev1.Node){
		"label gpu left":                           func(n *corev1.Node) { delete(n.Labels, "gpu") },
		"label serial-12-a left":                   func(n *corev1.Node) { delete(n.Labels, "serial-12-a") },
		`label gpu changed from "true" to "false"`: func(n *corev1.Node) { n.Labels["gpu"] = "false" },
		"taint example.com/drain:NoSchedule left":  func(n *corev1.Node) { n.Spec.Taints = nil },
		"label example.com/team came back":         func(n *corev1.Node) { n.Labels[foreign+"team"] = "a" },
		"annotation example.com/edit left":         func(n *corev1.Node) { n.Annotations = nil },
	} {
		o := newObserver()
		o.release("serial-1")
		o.see(node(func(*corev1.Node) {}), 1)
		o.see(node(func(n *corev1.Node) {
			delete(n.Labels, "serial-1-a")
			n.Labels["serial-12"+movingSuffix] = "2"
			change(n)
		}), 2)
		if !slices.Equal(o.violations, []string{"n at revision 2: " + want}) {
			t.Errorf("got %q, want only %q", o.violations, want)
		}
	}
}
