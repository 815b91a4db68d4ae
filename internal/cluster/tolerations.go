package cluster

import (
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/mirror"
)

// guarded are the components whose tolerations the operator derives from the rules.
func guarded(component string) bool {
	return component == earmark.ComponentAgent || component == earmark.ComponentTopology || component == earmark.ComponentController
}

// workload is a DaemonSet or a Deployment, read for its pod template's tolerations.
type workload struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Template struct {
			Spec struct {
				Tolerations []corev1.Toleration `json:"tolerations"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

const (
	daemonSets  = "daemonsets"
	deployments = "deployments"
)

func (s *Store) workloadsOf(c Clients, plural string) (mirror.Source[*workload], mirror.Sink[*workload]) {
	held := s.workloads[plural]
	resource := mirror.Resource{GroupVersionResource: appsv1.SchemeGroupVersion.WithResource(plural), Namespace: s.policy.Namespace, LabelSelector: earmark.ComponentLabel}
	return mirror.JSON(c.Raw, resource, func(w *workload) *workload { return w }),
		keyedSink(s, held, (*workload).GetName, func(w *workload, tell func(Change)) {
			held[w.Name] = w
			tell(Change{Topic: WorkloadsChanged})
		}, func(w *workload, tell func(Change)) {
			delete(held, w.Name)
			tell(Change{Topic: WorkloadsChanged})
		})
}

// tolerated reports whether Earmark's pod templates, and its pods on that node, tolerate a taint for good.
func (s *Store) tolerated(node string, taint corev1.Taint) bool {
	lasts := func(tolerations []corev1.Toleration) bool {
		// Eviction goes by the first toleration that matches.
		first := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) })
		return first >= 0 && tolerations[first].TolerationSeconds == nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, held := range s.workloads {
		for _, w := range held {
			if guarded(w.Labels[earmark.ComponentLabel]) && !lasts(w.Spec.Template.Spec.Tolerations) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(s.podsByNode[node], func(p *Pod) bool { return !lasts(p.tolerations) })
}
