package machines

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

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
