package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/report"
)

const (
	// maxVendorFeatures bounds the record. Past it, a vendor's features are remembered as anyFeature.
	maxVendorFeatures = 50
	anyFeature        = "*"
)

// reports is the merged word of a node's NodeFeatures.
type reports struct {
	view feature.View
	// speaking are the objects that count, in the order in which they merge.
	speaking []*report.Object
	// own is the node's own NodeFeature. If it is nil, lost says why.
	own  *report.Object
	lost string
	// vendors says why each other writer that once spoke cannot be told now.
	vendors map[ledger.Source]string
}

func (r *reports) cloud(name, why string) {
	if r.view.Unknown == nil {
		r.view.Unknown = map[string]string{}
	}
	if _, ok := r.view.Unknown[name]; !ok {
		r.view.Unknown[name] = why
	}
}

func vendorSource(o *report.Object) ledger.Source {
	return ledger.FromNodeFeature.Source(o.Namespace, o.Name)
}

func (p *pass) gatherReports() {
	r := &p.reports
	r.lost = "the node has no NodeFeature of its own"
	var objects []*report.Object
	if why := p.in.FeatureCRD.Missing; why != "" {
		r.lost, p.memory.AgentSince = why, p.before.AgentSince
	} else {
		objects = p.dropLeftovers(p.inMergeOrder())
	}

	own := slices.IndexFunc(objects, p.speaksAsNode)
	for i, o := range objects {
		features, missing := o.Resolve(p.in.Sets)
		why := p.untrusted(o)
		// A node's first labelling is whole or not at all, as the brake and the start-up gate count on it.
		if why == "" && i == own && len(missing) > 0 && !p.before.Reported {
			why = missingSet(missing[0])
		}
		switch {
		case why == "":
			p.merge(o, i == own, features, missing)
		case i == own:
			r.lost = why
		default:
			p.doubtVendor(vendorSource(o), p.before.Vendors[vendorSource(o)].Features, why, time.Time{})
		}
	}
	p.awaitVendors()

	if r.own != nil {
		p.memory.Reported, p.memory.Inherited, r.lost = true, false, ""
		p.out.Reporting = true
		p.out.Silent = r.own.Namespace == p.policy.Namespace && r.own.PodUID != "" && p.in.PodGone != nil && p.in.PodGone(r.own.PodUID)
		return
	}
	r.view.RestUnknown, p.out.Lost = r.lost, p.before.Reported
	if p.before.Reported {
		// What a vendor adds to a built-in feature is only a part of it.
		for name := range r.view.Sets {
			if catalog.IsBuiltin(name) {
				r.cloud(name, r.lost)
			}
		}
	}
}

// inMergeOrder is NFD's: the controller's namespace first, then by name and namespace.
func (p *pass) inMergeOrder() []*report.Object {
	foreign := func(o *report.Object) int {
		if o.Namespace == p.policy.Namespace {
			return 0
		}
		return 1
	}
	objects := slices.Clone(p.in.Objects)
	slices.SortFunc(objects, func(a, b *report.Object) int {
		return cmp.Or(cmp.Compare(foreign(a), foreign(b)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return objects
}

// speaksAsNode tells an object of an agent or worker from a vendor's.
func (p *pass) speaksAsNode(o *report.Object) bool {
	return o.Name == p.in.Node.Name && (o.Namespace == p.policy.Namespace || o.Writer != report.OtherWriter)
}

// dropLeftovers removes the objects of workers that the agent has replaced. They stay out if the agent's own object
// then goes, or stale data would come back; only one created since counts again.
func (p *pass) dropLeftovers(objects []*report.Object) []*report.Object {
	ours := func(o *report.Object) bool { return o.Namespace == p.policy.Namespace }
	reporting := slices.ContainsFunc(objects, func(o *report.Object) bool { return ours(o) && p.speaksAsNode(o) && o.Writer == report.Agent })
	return slices.DeleteFunc(objects, func(o *report.Object) bool {
		old := !p.before.AgentSince.IsZero() && !o.Created.After(p.before.AgentSince)
		if ours(o) || !p.speaksAsNode(o) || !reporting && !old {
			return false
		}
		since := p.before.AgentSince
		if !old {
			since = slices.MaxFunc([]time.Time{p.in.Now.Truncate(time.Second), o.Created.UTC()}, time.Time.Compare)
		}
		if since.After(p.memory.AgentSince) {
			p.memory.AgentSince = since
		}
		return true
	})
}

func (p *pass) untrusted(o *report.Object) string {
	switch {
	case o.Fault != "":
		return fmt.Sprintf("NodeFeature %s/%s: %s", o.Namespace, o.Name, o.Fault)
	case o.OwnerNode != "" && p.in.Node.UID != "" && o.OwnerNode != p.in.Node.UID:
		return fmt.Sprintf("NodeFeature %s/%s belongs to an earlier Node of this name", o.Namespace, o.Name)
	}
	return ""
}

func missingSet(ref report.Ref) string {
	return fmt.Sprintf("FeatureSet %s, which holds %s, is missing or wrong", ref.Set, ref.Feature)
}

func (p *pass) merge(o *report.Object, own bool, features feature.Map, missing []report.Ref) {
	r := &p.reports
	r.speaking = append(r.speaking, o)
	for _, ref := range missing {
		r.cloud(ref.Feature, missingSet(ref))
	}
	for _, u := range o.Unreadable {
		for _, name := range u.Features {
			r.cloud(name, u.Reason)
		}
	}
	if own {
		r.own = o
	} else {
		names := slices.Sorted(maps.Keys(features))
		if len(names) > maxVendorFeatures {
			names = []string{anyFeature}
		}
		p.rememberVendor(vendorSource(o), ledger.Vendor{Features: names})
	}
	r.view.Sets = r.view.Sets.Merge(features)
}

// awaitVendors keeps a vendor whose object has gone in doubt until its grace is over.
func (p *pass) awaitVendors() {
	for _, source := range slices.Sorted(maps.Keys(p.before.Vendors)) {
		if _, heard := p.memory.Vendors[source]; heard || p.reports.own != nil && source == vendorSource(p.reports.own) {
			continue
		}
		vendor := p.before.Vendors[source]
		if why := p.in.FeatureCRD.Missing; why != "" {
			p.doubtVendor(source, vendor.Features, why, time.Time{})
			continue
		}
		until := vendor.RemoveAfter
		if until.IsZero() {
			until = p.in.Now.Add(VendorGrace)
			if end, recreated := p.recreated(ledger.FromNodeFeature, p.in.FeatureCRD); recreated && end.After(until) {
				until = end
			}
		}
		if p.in.Now.Before(until) {
			p.doubtVendor(source, vendor.Features, fmt.Sprintf("%s has gone, and has until %s to return", source.Describe(), until.Format(time.RFC3339)), until)
			p.wakeAt(until)
		}
	}
}

func (p *pass) doubtVendor(source ledger.Source, features []string, why string, until time.Time) {
	r := &p.reports
	if r.vendors == nil {
		r.vendors = map[ledger.Source]string{}
	}
	r.vendors[source] = why
	p.rememberVendor(source, ledger.Vendor{Features: features, RemoveAfter: until})
	for _, name := range features {
		if name == anyFeature {
			r.view.RestUnknown = why
		} else {
			r.cloud(name, why)
		}
	}
}

func (p *pass) rememberVendor(source ledger.Source, vendor ledger.Vendor) {
	p.memory.Vendors = with(p.memory.Vendors, source, vendor)
}

// recreated reports whether a kind's CRD is newer than the Node's record, and so new that its objects may yet return.
func (p *pass) recreated(origin ledger.Origin, crd CRD) (end time.Time, ok bool) {
	was, recorded := p.before.CRDs[origin]
	end = crd.Created.UTC().Add(CRDGrace)
	return end, recorded && was != crd.Created.Unix() && p.in.Now.Before(end)
}

// with sets a key in a map that may be nil.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
