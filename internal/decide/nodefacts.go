package decide

import (
	"maps"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
)

const (
	nodeLabel      = "node.label"
	nodeAnnotation = "node.annotation"
	nodeInfo       = "node.info"
)

// addNodeFacts shows rules the Node as it would be without them, so that no rule can feed itself.
func (p *pass) addNodeFacts() {
	node, view := p.in.Node, &p.reports.view
	if view.Sets == nil {
		view.Sets = feature.Map{}
	}
	// No NodeFeature can speak for these.
	for _, name := range []string{nodeLabel, nodeAnnotation, nodeInfo} {
		delete(view.Unknown, name)
	}
	view.Sets[nodeLabel] = feature.Attributes(p.labelsWithoutRules())

	annotations := p.withoutOurs(nodeplan.Annotation, node.Annotations)
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		return strings.Contains(name, nfd.AnnotationNs+"/") || strings.HasSuffix(name, earmark.RecordAnnotation) || strings.HasSuffix(name, earmark.HeldAnnotation)
	})
	view.Sets[nodeAnnotation] = feature.Attributes(annotations)

	info := node.Status.NodeInfo
	facts := map[string]string{
		"name": node.Name, "providerID": node.Spec.ProviderID, "architecture": info.Architecture, "operatingSystem": info.OperatingSystem,
		"osImage": info.OSImage, "kernelVersion": info.KernelVersion, "kubeletVersion": info.KubeletVersion, "containerRuntimeVersion": info.ContainerRuntimeVersion,
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	view.Sets[nodeInfo] = feature.Attributes(facts)
}

// labelsWithoutRules includes what NodeFeatures give in this pass, so that a selector on a built-in label needs no second write.
func (p *pass) labelsWithoutRules() map[string]string {
	labels := p.withoutOurs(nodeplan.Label, p.in.Node.Labels)
	if r := &p.reports; r.own == nil || len(r.own.Unreadable)+len(r.vendors) > 0 {
		p.addHeldLabels(labels)
	}
	for o := range p.offers.all() {
		if p.policy.Allows(o.key) == nil {
			labels[o.key.Name] = o.value.Text
		}
	}
	return labels
}

// addHeldLabels adds what NodeFeatures gave, and cannot tell now.
func (p *pass) addHeldLabels(labels map[string]string) {
	for key := range p.before.Owned {
		value, present := p.in.Node.Labels[key.Name]
		if key.Kind != nodeplan.Label || !present {
			continue
		}
		if slices.Contains(p.before.SourcesOf(key), ledger.Adopted) && p.reports.own == nil {
			p.reports.cloud(nodeLabel, p.reports.lost)
		}
		if slices.ContainsFunc(p.before.SourcesOf(key), func(s ledger.Source) bool {
			origin, _ := s.Split()
			return (origin == ledger.FromAgent || origin == ledger.FromNodeFeature) && p.doubtAbout(s, key).reason != ""
		}) {
			labels[key.Name] = value
		}
	}
}

// withoutOurs takes out the keys that any instance owns, and shows a value that one of them displaced.
func (p *pass) withoutOurs(kind nodeplan.Kind, all map[string]string) map[string]string {
	theirs := make(map[string]string, len(all))
	for name, value := range all {
		key := nodeplan.Key{Kind: kind, Name: name}
		claim, owned := p.before.Owned[key]
		if !owned {
			claim, owned = p.others[key]
		}
		if !owned {
			theirs[name] = value
		} else if claim.Displaced != nil {
			theirs[name] = claim.Displaced.Text
		}
	}
	return theirs
}
