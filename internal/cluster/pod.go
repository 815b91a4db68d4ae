package cluster

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/mirror"
)

// SilentAfter is how long an agent's pod may be away, as in a rollout, before its Node says so.
const SilentAfter = 10 * time.Second

// Pod is a pod of Earmark's namespace.
type Pod struct {
	Name, Node string
	UID        types.UID
	// Component is the value of the component label, or "".
	Component string
	// Stopped is set for a pod that has ended or is crashing.
	Stopped bool

	// tolerations are kept only while the controller awaits them, and only for a pod that is meant to stay.
	tolerations []corev1.Toleration
	guarded     bool
}

func (s *Store) podSource(c Clients, selector fields.Selector) mirror.Source[*Pod] {
	return mirror.Typed("pods", cache.NewListWatchFromClient(c.Core.RESTClient(), "pods", s.policy.Namespace, selector), func(p *corev1.Pod) *Pod {
		ended := p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded
		crashing := slices.ContainsFunc(p.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Terminated != nil || c.State.Waiting != nil && c.RestartCount > 0
		})
		small := &Pod{Name: p.Name, Node: p.Spec.NodeName, UID: p.UID, Component: p.Labels[earmark.ComponentLabel], Stopped: ended || crashing}
		if s.policy.AwaitTolerations && guarded(small.Component) && !ended && p.DeletionTimestamp == nil {
			small.guarded, small.tolerations = true, p.Spec.Tolerations
		}
		return small
	})
}

// Pod returns a pod of Earmark's namespace, or nil.
func (s *Store) Pod(uid types.UID) *Pod {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.pods[uid]
}

// Pods returns the pods of Earmark's namespace, in no order.
func (s *Store) Pods() []*Pod {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.pods))
}

func (s *Store) podGone(uid types.UID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	pod := s.pods[uid]
	return (pod == nil || pod.Stopped) && !s.lapsed[uid] && !s.podsUnknown
}

func (s *Store) podSink() mirror.Sink[*Pod] {
	running := func(p *Pod) bool { return p != nil && !p.Stopped }
	replace := func(old, pod *Pod, uid types.UID, tell func(Change)) {
		if old != nil {
			delete(s.pods, uid)
			dropFrom(s.podsByNode, old.Node, old)
		}
		if pod != nil {
			s.pods[uid] = pod
			if pod.guarded {
				s.podsByNode[pod.Node] = append(s.podsByNode[pod.Node], pod)
			}
		}
		if node, reports := s.reporters[uid]; reports && running(old) && !running(pod) {
			s.lapse(uid, node)
		} else if reports && !running(old) && running(pod) {
			tell(Change{Topic: AgentChanged, Node: node})
		}
		tell(Change{Topic: PodsChanged})
	}
	return keyedSink(s, s.pods, func(p *Pod) types.UID { return p.UID },
		func(p *Pod, tell func(Change)) { replace(s.pods[p.UID], p, p.UID, tell) },
		func(p *Pod, tell func(Change)) { replace(p, nil, p.UID, tell) })
}

func (s *Store) lapse(uid types.UID, node string) {
	s.lapsed[uid] = true
	time.AfterFunc(SilentAfter, func() {
		s.update(true, func(tell func(Change)) {
			delete(s.lapsed, uid)
			tell(Change{Topic: AgentChanged, Node: node})
		})
	})
}
