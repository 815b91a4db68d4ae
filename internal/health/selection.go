package health

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// selection pairs checks with Machines. A large Cluster has a check for each pool, so trying every pair would cost the square.
type selection struct {
	machines []*clusterv1.Machine
	// byLabel has the Machines by value, for each label that some check asks for.
	byLabel map[string]map[string][]*clusterv1.Machine

	byMachine map[*clusterv1.Machine][]*run
	byName    map[string]*run
	// unbounded are the checks that have no valid selector.
	unbounded []*run
}

func newSelection(machines []*clusterv1.Machine) *selection {
	return &selection{
		machines: machines, byLabel: map[string]map[string][]*clusterv1.Machine{},
		byMachine: make(map[*clusterv1.Machine][]*run, len(machines)), byName: map[string]*run{},
	}
}

// add takes in a check, and returns the Machines that it selects.
func (s *selection) add(r *run) (selected []*clusterv1.Machine) {
	if s.byName[r.check.Name] = r; r.selector == nil {
		s.unbounded = append(s.unbounded, r)
		return nil
	}
	candidates := s.machines
	for key, value := range r.check.Spec.Selector.MatchLabels {
		// A Machine is taken to have its Cluster's label even if it lacks it.
		if key != clusterv1.ClusterNameLabel && len(s.labelled(key, value)) < len(candidates) {
			candidates = s.labelled(key, value)
		}
	}
	for _, m := range candidates {
		if r.selects(m) {
			selected, s.byMachine[m] = append(selected, m), append(s.byMachine[m], r)
		}
	}
	return selected
}

func (s *selection) labelled(key, value string) []*clusterv1.Machine {
	if s.byLabel[key] == nil {
		byValue := map[string][]*clusterv1.Machine{}
		for _, m := range s.machines {
			byValue[m.Labels[key]] = append(byValue[m.Labels[key]], m)
		}
		s.byLabel[key] = byValue
	}
	return s.byLabel[key][value]
}

// bearingOn returns the checks that select a Machine, in the order of add, then those that might, and the one that marked it.
func (s *selection) bearingOn(m *clusterv1.Machine) []*run {
	runs := append(slices.Clip(s.byMachine[m]), s.unbounded...)
	if author, _ := signed(m, verdictCondition); s.byName[author] != nil && !slices.Contains(runs, s.byName[author]) {
		runs = append(runs, s.byName[author])
	}
	return runs
}
