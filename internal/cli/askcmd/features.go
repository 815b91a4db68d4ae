package askcmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/census"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/hostcmd"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
)

// featuresOf merges a node's NodeFeatures as the controller does.
func featuresOf(s *connect.Session, store *cluster.Store, name string) census.Node {
	in, _ := store.Input(name, s.Now)
	features, _, err := decide.New(store.Policy()).Features(in)
	if err != nil {
		features.RestUnknown = err.Error()
	}
	return census.Node{Name: name, Features: features}
}

// readNode fails for a node of which nothing is known.
func readNode(s *connect.Session, argument string) (census.Node, error) {
	store, err := s.Node(nodeName(argument))
	if err != nil {
		return census.Node{}, err
	}
	node := featuresOf(s, store, nodeName(argument))
	if len(node.Features.Sets) == 0 && node.Features.RestUnknown != "" {
		return node, fmt.Errorf("the features of %s are not known: %s", node.Name, node.Features.RestUnknown)
	}
	return node, nil
}

// Features returns `earmark features`, for this machine or a node.
func Features() *cobra.Command {
	var source connect.Source
	c := hostcmd.Features(func(c *cobra.Command, name string) (feature.View, error) {
		s, err := source.Open(c)
		if err != nil {
			return feature.View{}, err
		}
		defer s.Finish()
		node, err := readNode(s, name)
		if err != nil {
			return feature.View{}, err
		}
		if why := node.Features.RestUnknown; why != "" {
			s.Progress.Remark("warning", "this is only a part of the features: "+why)
		}
		for _, name := range slices.Sorted(maps.Keys(node.Features.Unknown)) {
			s.Progress.Remark("warning", fmt.Sprintf("could not tell %s: %s", name, node.Features.Unknown[name]))
		}
		return node.Features, nil
	})
	source.Add(c)
	source.AddOffline(c)
	c.ValidArgsFunction = source.CompleteNodes(1)
	c.PreRunE = func(c *cobra.Command, args []string) error {
		// Without this, the answer would be about this machine.
		if len(args) == 0 && slices.ContainsFunc([]string{"kubeconfig", "context", "snapshot", "features"}, c.Flags().Changed) {
			return usage("say which node: %s NODE", c.CommandPath())
		}
		return nil
	}
	return c
}
