// Package cluster is the state that decisions are made from, in compact form: Nodes, NodeFeatures, FeatureSets,
// rules, and Earmark's own pods. The controller keeps it current with watches; a command loads it once.
package cluster

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/wake"
)

// Topic is what a Change is about.
type Topic uint8

// The first three name a node.
const (
	// NodeChanged is a Node that came, went or changed in what decisions read.
	NodeChanged Topic = iota
	// FeaturesChanged is any change to what a node's NodeFeatures say. The node is "" for an object without the label.
	FeaturesChanged
	// AgentChanged is the pod that reports for a node stopping or coming back.
	AgentChanged
	SetsChanged
	PodsChanged
	WorkloadsChanged
	CRDsChanged
	RulesChanged
)

// Change tells a subscriber what to look at again.
type Change struct {
	Topic Topic
	Node  string
	// Bulk marks one of many changes with one cause, such as a list. Single changes should overtake these.
	Bulk bool
}

// Store is safe for concurrent use. What it returns must not be changed.
type Store struct {
	policy   *policy.Policy
	interner *feature.Interner

	mu          sync.RWMutex
	subscribers []func(Change)
	crds        map[Kind]CRD
	rules       *Rules
	nodes       map[string]*Node

	objects map[types.NamespacedName]*report.Object
	byNode  map[string][]*report.Object
	// featureCRD is missing until the objects of the current CRD have been listed.
	featureCRD decide.CRD
	// trusted holds the namespaces that the selector matches, if there is one.
	trusted map[string]string

	sets      map[types.NamespacedName]*Set
	referrers map[types.NamespacedName]map[*report.Object]struct{}

	pods map[types.UID]*Pod
	// podsUnknown is set by a load that could not list them.
	podsUnknown bool
	// reporters finds the node that a pod reports for, and lapsed has the pods that stopped only just now.
	reporters  map[types.UID]string
	lapsed     map[types.UID]bool
	podsByNode map[string][]*Pod
	workloads  map[string]map[string]*workload
}

// NewStore returns an empty Store, in which every kind is taken as served.
func NewStore(p *policy.Policy) *Store {
	return &Store{
		policy: p, interner: feature.NewInterner(), crds: map[Kind]CRD{}, nodes: map[string]*Node{},
		objects: map[types.NamespacedName]*report.Object{}, byNode: map[string][]*report.Object{}, trusted: map[string]string{},
		sets: map[types.NamespacedName]*Set{}, referrers: map[types.NamespacedName]map[*report.Object]struct{}{},
		pods: map[types.UID]*Pod{}, reporters: map[types.UID]string{}, lapsed: map[types.UID]bool{}, podsByNode: map[string][]*Pod{},
		workloads: map[string]map[string]*workload{daemonSets: {}, deployments: {}},
	}
}

// Policy is the policy that the store was made with.
func (s *Store) Policy() *policy.Policy { return s.policy }

// Subscribe calls notify after each later change, from the watch's goroutine. It must not block.
func (s *Store) Subscribe(notify func(Change)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, notify)
}

// Signal has news whenever one of the topics has changed since it was last read.
func (s *Store) Signal(topics ...Topic) wake.Signal {
	signal := wake.NewSignal()
	s.Subscribe(func(c Change) {
		if slices.Contains(topics, c.Topic) {
			signal.Raise()
		}
	})
	return signal
}

// update makes a change under the lock, and then tells the subscribers.
func (s *Store) update(bulk bool, change func(tell func(Change))) {
	var changes []Change
	s.mu.Lock()
	change(func(c Change) {
		c.Bulk = c.Bulk || bulk
		changes = append(changes, c)
	})
	subscribers := s.subscribers
	s.mu.Unlock()
	for _, c := range changes {
		for _, notify := range subscribers {
			notify(c)
		}
	}
}

// keyedSink keeps one of the store's maps. put and remove run under the lock, and do the storing.
func keyedSink[K comparable, T any](s *Store, held map[K]T, key func(T) K, put, remove func(T, func(Change))) mirror.Sink[T] {
	return mirror.Sink[T]{
		Put: func(v T) { s.update(false, func(tell func(Change)) { put(v, tell) }) },
		Remove: func(v T) {
			s.update(false, func(tell func(Change)) {
				if old, ok := held[key(v)]; ok {
					remove(old, tell)
				}
			})
		},
		Replace: func(all []T) {
			s.update(true, func(tell func(Change)) {
				listed := make(map[K]bool, len(all))
				for _, v := range all {
					listed[key(v)] = true
					put(v, tell)
				}
				for k, old := range held {
					if !listed[k] {
						remove(old, tell)
					}
				}
			})
		},
	}
}

// Input gathers what bears on a node, but for the rules and the brake. It returns false if there is no such Node.
func (s *Store) Input(name string, now time.Time) (decide.Input, bool) {
	s.mu.RLock()
	node := s.nodes[name]
	in := decide.Input{Objects: s.trustedObjects(name), FeatureCRD: s.featureCRD, Sets: s.SetContent, PodGone: s.podGone, Now: now}
	s.mu.RUnlock()
	if node == nil {
		return decide.Input{}, false
	}
	in.Node = node.Expand()
	if s.policy.AwaitTolerations {
		in.Tolerated = func(t corev1.Taint) bool { return s.tolerated(name, t) }
	}
	return in, true
}
