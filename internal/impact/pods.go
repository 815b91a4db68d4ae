package impact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/words"
)

// Pod is the part of a pod that ties it to its Node.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Node is "" for a pod that no change to a Node can affect.
	Node string `json:"node"`
	// Owner is the kind of its controller.
	Owner       string               `json:"owner,omitempty"`
	Selector    map[string]string    `json:"nodeSelector,omitempty"`
	Affinity    *corev1.NodeSelector `json:"affinity,omitempty"`
	Tolerations []corev1.Toleration  `json:"tolerations,omitempty"`
	// Resources are the extended resources that it asks for.
	Resources []string `json:"resources,omitempty"`
}

// ShrinkPod gives a zero Pod for one that has ended, is ending, or mirrors a static pod.
func ShrinkPod(p *corev1.Pod) Pod {
	_, static := p.Annotations[corev1.MirrorPodAnnotationKey]
	if static || p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return Pod{}
	}
	small := Pod{Namespace: p.Namespace, Name: p.Name, Node: p.Spec.NodeName, Selector: p.Spec.NodeSelector, Tolerations: p.Spec.Tolerations}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		small.Owner = owner.Kind
	}
	if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		small.Affinity = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		for name := range c.Resources.Limits {
			if strings.Contains(string(name), "/") {
				small.Resources = append(small.Resources, string(name))
			}
		}
	}
	return small
}

// Effect is what happens to a pod.
type Effect string

// The effects, the worst first.
const (
	// Evicted is by a NoExecute taint.
	Evicted Effect = "evicted"
	// Deleted is by its DaemonSet, whose selector no longer matches.
	Deleted Effect = "deleted"
	// Stranded runs on, but could not be placed on its Node again.
	Stranded Effect = "stranded"
)

// PodEffect is what the change does to one running pod.
type PodEffect struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node"`
	Effect    Effect `json:"effect"`
	Why       string `json:"why"`
	// Waits is set if it follows from a change that waits.
	Waits bool `json:"waits,omitempty"`
}

// Compare puts the worst first, and like effects together.
func (e PodEffect) Compare(o PodEffect) int {
	rank := func(e PodEffect) int {
		i := 2 * slices.Index([]Effect{Evicted, Deleted, Stranded}, e.Effect)
		if e.Waits {
			i++
		}
		return i
	}
	return cmp.Or(cmp.Compare(rank(e), rank(o)), cmp.Compare(e.Why, o.Why))
}

func (c Change) evicts() bool {
	return c.Kind == nodeplan.Taint && (c.Op == Add || c.Op == Update) && c.NodeKey().AsTaint("").Effect == corev1.TaintEffectNoExecute
}

// reachesPods counts a new label too, as an affinity may ask for its absence.
func (c Change) reachesPods() bool {
	return c.evicts() || c.Kind == nodeplan.Label && c.Writes() || c.Kind == nodeplan.Resource && c.Op == Remove
}

func affectedPods(outcomes []outcome, list func(nodes []string) ([]Pod, error)) ([]PodEffect, error) {
	effects, byNode := []PodEffect{}, map[string]*outcome{}
	var nodes []string
	for i, o := range outcomes {
		if slices.ContainsFunc(o.changes, Change.reachesPods) {
			nodes, byNode[o.name] = append(nodes, o.name), &outcomes[i]
		}
	}
	if len(nodes) == 0 {
		return effects, nil
	}
	pods, err := list(nodes)
	for _, pod := range pods {
		if o := byNode[pod.Node]; o != nil {
			if found := pod.effects(o); len(found) > 0 {
				effects = append(effects, slices.MinFunc(found, PodEffect.Compare))
			}
		}
	}
	slices.SortFunc(effects, func(a, b PodEffect) int {
		return cmp.Or(a.Compare(b), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return effects, err
}

func (p Pod) effects(o *outcome) []PodEffect {
	var found []PodEffect
	add := func(effect Effect, waits bool, why string) {
		found = append(found, PodEffect{p.Namespace, p.Name, p.Node, effect, why, waits})
	}
	for _, c := range o.changes {
		if c.Kind == nodeplan.Resource && c.Op == Remove && slices.Contains(p.Resources, c.Key) {
			add(Stranded, c.Waits != "", "the resource "+c.Key+" goes")
		}
		if !c.evicts() {
			continue
		}
		// As in the eviction controller, the first toleration that fits is the one that counts.
		taint := c.NodeKey().AsTaint(c.To)
		i := slices.IndexFunc(p.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
		if i < 0 {
			add(Evicted, c.Waits != "", "no toleration for "+words.Assigned(c.NodeKey(), c.To))
		} else if seconds := p.Tolerations[i].TolerationSeconds; seconds != nil {
			add(Evicted, c.Waits != "", fmt.Sprintf("%s is tolerated for only %s", words.Assigned(c.NodeKey(), c.To), time.Duration(max(*seconds, 0))*time.Second))
		}
	}
	if len(p.Selector) == 0 && p.Affinity == nil {
		return found
	}
	required := nodeaffinity.NewRequiredNodeAffinity(p.Selector, &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: p.Affinity}})
	fits := func(node *corev1.Node) bool {
		ok, _ := required.Match(node) // To the scheduler too, a term that does not parse matches nothing.
		return ok
	}
	if soon := fits(o.soon); (!soon || !fits(o.later)) && fits(o.before) {
		effect := Stranded
		if p.Owner == "DaemonSet" {
			effect = Deleted
		}
		add(effect, soon, p.mismatch(o.changes))
	}
	return found
}

// mismatch names the changed labels that the pod asks about.
func (p Pod) mismatch(changes []Change) string {
	what, keys := "affinity", []string{}
	for _, c := range changes {
		if c.Kind != nodeplan.Label || !c.Writes() {
			continue
		}
		asks := func(t corev1.NodeSelectorTerm) bool {
			return slices.ContainsFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == c.Key })
		}
		if _, selects := p.Selector[c.Key]; selects {
			what, keys = "nodeSelector", append(keys, c.Key)
		} else if p.Affinity != nil && slices.ContainsFunc(p.Affinity.NodeSelectorTerms, asks) {
			keys = append(keys, c.Key)
		}
	}
	return fmt.Sprintf("the %s on %s stops matching", what, strings.Join(keys, ", "))
}
