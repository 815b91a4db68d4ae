package cluster

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
)

// What Clients.Lacking is told.
const (
	NoCRDs      = "you may not read CRDs, so one that is outdated or was just created again goes unnoticed"
	noPods      = "you may not list Earmark's pods, so an agent that has stopped goes unnoticed"
	noWorkloads = "you may not list Earmark's workloads, so they are taken to tolerate every taint"
)

// Load fills the store once, as a Watcher would: with one node and what bears on it, or with all if node is "".
func (s *Store) Load(ctx context.Context, c Clients, lang rule.Language, node string) error {
	nodes, pods, objects := fields.Everything(), fields.Everything(), NodeFeature.Resource()
	if node != "" {
		nodes, pods = fields.OneTermEqualSelector("metadata.name", node), fields.OneTermEqualSelector("spec.nodeName", node)
		objects.LabelSelector = nfd.NodeFeatureObjNodeNameLabel + "=" + report.NodeLabel(node)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return fill(ctx, c.Nodes(nodes, ShrinkNode), s.NodeSink()) })
	group.Go(func() error {
		err := fill(ctx, s.podSource(c, pods), s.podSink())
		s.podsUnknown = err != nil
		return c.Excuse(err, noPods)
	})
	group.Go(func() error { return s.loadFeatures(ctx, c, objects) })
	group.Go(func() error {
		rules, err := c.ReadRules(ctx, lang, nil)
		s.SetRules(rules)
		return err
	})
	if s.policy.Config.Restrictions.NodeFeatureNamespaceSelector != nil {
		source, sink := s.trustedNamespaces(c)
		group.Go(func() error { return fill(ctx, source, sink) })
	}
	if s.policy.AwaitTolerations {
		for _, plural := range []string{daemonSets, deployments} {
			source, sink := s.workloadsOf(c, plural)
			group.Go(func() error { return c.Excuse(fill(ctx, source, sink), noWorkloads) })
		}
	}
	return group.Wait()
}

func fill[T any](ctx context.Context, source mirror.Source[T], sink mirror.Sink[T]) error {
	all, err := source.List(ctx)
	if err == nil {
		sink.Replace(all)
	}
	return err
}

func (s *Store) loadFeatures(ctx context.Context, c Clients, objects mirror.Resource) error {
	crd, err := c.ReadCRD(ctx, NodeFeature)
	if err != nil {
		return err
	}
	s.setFeatureCRD(crd.CRD)
	if crd.Missing != "" {
		return nil
	}
	if err := fill(ctx, mirror.JSON(c.Raw, objects, s.ShrinkNodeFeature), s.NodeFeatureSink()); err != nil {
		return err
	}

	// Only the sets that are referred to are read, which for one node is a handful.
	sink := s.FeatureSetSink()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for key := range s.MissingSets() {
		group.Go(func() error {
			w, err := mirror.Get[WireFeatureSet](ctx, c.Raw, FeatureSet.Resource().In(key.Namespace), key.Name)
			if apierrors.IsNotFound(err) {
				return nil
			} else if err != nil {
				return fmt.Errorf("reading FeatureSet %s: %w", key, err)
			}
			sink.Put(s.ShrinkFeatureSet(w))
			return nil
		})
	}
	return group.Wait()
}
