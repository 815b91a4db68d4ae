package machines

import (
	"context"
	"errors"
	"slices"

	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/workload"
)

// mostSingleReads is the number of Nodes above which one list is cheaper.
const mostSingleReads = 10

// nodeFinder finds Machines' Nodes in a connection's copy or, once it has read them, among the Nodes as they are now.
type nodeFinder struct {
	// connection is nil while the cluster has no control plane, or cannot be reached.
	connection *workload.Connection
	// live has the Nodes that were read, and nil for those that are gone. byProvider is set once all were.
	live       map[string]*workload.Node
	byProvider map[string][]*workload.Node
}

func (f *nodeFinder) find(m *clusterv1.Machine) health.Node {
	name := m.Status.NodeRef.Name
	if name == "" && (f.connection == nil || m.Spec.ProviderID == "") {
		return health.Node{Presence: health.Awaited}
	}
	if f.connection == nil {
		return health.Node{Presence: health.Unknown}
	}
	if name == "" {
		nodes := f.byProvider[m.Spec.ProviderID]
		if f.byProvider == nil {
			nodes = f.connection.Nodes.Group(m.Spec.ProviderID)
		}
		if len(nodes) == 0 {
			return health.Node{Presence: health.Awaited}
		}
		if len(nodes) > 1 {
			return health.Node{Presence: health.Unknown}
		}
		name = nodes[0].Name
	}
	node, read := f.live[name]
	if !read && f.byProvider == nil {
		node = f.connection.Nodes.Get("", name)
	}
	if node == nil {
		return health.Node{Presence: health.Deleted, Name: name}
	}
	return health.Node{Presence: health.Present, Name: name, Conditions: node.Conditions}
}

// read asks the workload cluster about the Nodes of these Machines.
func (f *nodeFinder) read(ctx context.Context, machines []*clusterv1.Machine) error {
	if f.connection == nil {
		return nil
	}
	f.live = map[string]*workload.Node{}
	// Nodes cannot be selected by provider ID.
	if len(machines) > mostSingleReads || slices.ContainsFunc(machines, func(m *clusterv1.Machine) bool { return m.Spec.ProviderID != "" && f.find(m).Name == "" }) {
		nodes, err := f.connection.ReadAll(ctx)
		f.byProvider = map[string][]*workload.Node{}
		for _, node := range nodes {
			f.live[node.Name], f.byProvider[node.ProviderID] = node, append(f.byProvider[node.ProviderID], node)
		}
		return err
	}
	for _, m := range machines {
		var err error
		if name := f.find(m).Name; name != "" {
			f.live[name], err = f.connection.Read(ctx, name)
		} else {
			err = f.connection.Probe(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// confirm decides again from live reads if the plan condemns any Machine, and leaves in it only what they bear out.
// It returns the Machines whose remediation request exists already.
func (l *loop) confirm(ctx context.Context, in *health.Input, plan *health.Plan, finder *nodeFinder) (map[*clusterv1.Machine]bool, error) {
	requested := map[*clusterv1.Machine]bool{}
	grave := func(p health.MachinePlan) bool { return p.Condemns || p.Request && !requested[p.Machine] }
	var doubted []*clusterv1.Machine
	var checks []*clusterv1.MachineHealthCheck
	for _, p := range plan.Machines {
		if p.Request {
			// If it cannot be read, creating it will say why.
			request, _ := l.request(ctx, p.Machine, health.RequestKind(p.Check.Spec.Remediation.TemplateRef))
			requested[p.Machine] = request != nil
		}
		if grave(p) {
			if doubted = append(doubted, p.Machine); !slices.Contains(checks, p.Check) {
				checks = append(checks, p.Check)
			}
		}
	}
	if len(doubted) == 0 {
		return requested, nil
	}

	// The Machine itself needs no read, as the patch that marks it names the version that was judged.
	err := unchanged(ctx, l.client, in.Cluster, &clusterv1.Cluster{})
	for _, check := range checks {
		err = errors.Join(err, unchanged(ctx, l.client, check, &clusterv1.MachineHealthCheck{}))
	}
	if err != nil {
		return nil, err
	}
	if err := finder.read(ctx, doubted); err != nil {
		klog.ErrorS(err, "Cannot confirm a verdict", "cluster", l.key)
		l.metrics.failures.WithLabelValues(healthTask).Inc()
		l.verdicts.AddAfter(healthTask, l.options.workload.ProbeEvery/10)
		in.Outage = "A failed verdict could not be confirmed by reading the workload cluster's Nodes"
	}
	*plan = health.Decide(*in)
	plan.Machines = slices.DeleteFunc(plan.Machines, func(p health.MachinePlan) bool {
		unconfirmed := grave(p) && !slices.Contains(doubted, p.Machine)
		if unconfirmed {
			l.healthChanged()
		}
		return unconfirmed
	})
	return requested, nil
}

// unchanged fails if the object's definition is no longer the cached one.
func unchanged[T object](ctx context.Context, c client.Client, cached, live T) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return err
	}
	if trim(live); !sameDefinition(cached, live) {
		return errStale
	}
	return nil
}
