package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// Reasons in Skipped for a key that waits.
const (
	WaitsForBrake      = "waits for the brake"
	WaitsForToleration = "waits until Earmark's own pods tolerate it"
)

// want turns the offers that stand into wants, less what must wait.
func (p *pass) want() {
	d := &p.out.Desired
	d.Wants = make([]nodeplan.Want, 0, len(p.offers.list))
	for o := range p.offers.all() {
		key := o.key
		p.credit(o)
		if o.void {
			continue
		}
		if why := p.mustWait(o); why != "" {
			p.out.Skipped = append(p.out.Skipped, Note{Key: key, Source: o.source, Reason: why})
			if key.Kind == nodeplan.Taint {
				d.Keep = append(d.Keep, key)
				continue
			}
			o.value = allClear(o.value.Text)
		}
		d.Wants = append(d.Wants, nodeplan.Want{Key: key, Value: o.value, Overwrite: p.policy.Config.Restrictions.AllowOverwrite, Adopt: p.adopts(key)})
	}
}

// credit adds an offer's sources to those in doubt, the winner last.
func (p *pass) credit(o *offer) {
	doubted := p.out.Sources[o.key]
	if o.source == ledger.Builtin && len(o.beaten)+len(doubted) == 0 {
		return
	}
	others := slices.DeleteFunc(slices.Concat(doubted, o.beaten), func(s ledger.Source) bool { return s == o.source })
	slices.Sort(others)
	p.out.Sources[o.key] = append(slices.Compact(others), o.source)
}

func (p *pass) adopts(key nodeplan.Key) bool {
	if _, shared := p.others[key]; shared || policy.InNFDDomain(key.Name) {
		return true
	}
	// NFD tracks every instance's taints in the default instance's annotation.
	if key.Kind == nodeplan.Taint && p.policy.Instance != "" {
		unscoped, _ := ledger.NamesFor("").Read(p.in.Node.Annotations)
		_, tracked := unscoped.Owned[key]
		return tracked
	}
	return false
}

func disruptive(key nodeplan.Key) bool {
	return key.Kind == nodeplan.Condition || key.Kind == nodeplan.Taint && strings.HasSuffix(key.Name, ":"+string(corev1.TaintEffectNoExecute))
}

// mustWait says why a disruption is not made yet, or is "".
func (p *pass) mustWait(o *offer) string {
	key := o.key
	if !disruptive(key) || o.rank == rankAllClear || p.carries(key, o.value) {
		return ""
	}
	_, present := nodeplan.Read(p.in.Node, key)
	if present && !p.owns(key) && !p.policy.Config.Restrictions.AllowOverwrite {
		return "" // The plan leaves it to its owner.
	}
	demand := brake.Demand{Source: string(o.source)}
	if key.Kind == nodeplan.Taint && p.in.Tolerated != nil && !p.in.Tolerated(key.AsTaint(o.value.Text)) {
		p.out.Coming = addDemand(p.out.Coming, demand)
		return WaitsForToleration
	}
	repair := p.owns(key) && !present && key.Kind == nodeplan.Taint
	if repair || p.firstLabelling() || p.admit(demand, &p.memory.Disrupted) {
		return ""
	}
	return WaitsForBrake
}

// firstLabelling is the pass that first hears of a node's hardware.
func (p *pass) firstLabelling() bool {
	heardOnlyOfVendors := p.reports.own == nil && len(p.reports.speaking) > 0 && len(p.before.Vendors) == 0
	return !p.before.Reported && !p.before.Inherited && (p.reports.own != nil || heardOnlyOfVendors)
}

func (p *pass) admit(demand brake.Demand, stamps *map[ledger.Source]time.Time) bool {
	source := ledger.Source(demand.Source)
	if _, passed := (*stamps)[source]; passed {
		return true
	}
	if slices.Contains(p.out.Refused, demand) || p.in.Admit != nil && !p.in.Admit(demand) {
		p.out.Refused = addDemand(p.out.Refused, demand)
		return false
	}
	*stamps = with(*stamps, source, p.in.Now.Truncate(time.Second))
	return true
}

func addDemand(demands []brake.Demand, d brake.Demand) []brake.Demand {
	if slices.Contains(demands, d) {
		return demands
	}
	return append(demands, d)
}

// brakeRemovals holds the labels that are about to go, if that brake is set and their source has used up its hour.
func (p *pass) brakeRemovals() {
	if p.policy.RemovalLimit == nil {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.out.Desired.Owned), nodeplan.Key.Compare) {
		_, present := p.in.Node.Labels[key.Name]
		if o := p.offers.on(key); key.Kind != nodeplan.Label || !present || o != nil && !o.void || slices.Contains(p.out.Desired.Keep, key) {
			continue
		}
		source := p.before.SourcesOf(key)[0]
		if !p.admit(brake.Demand{Source: string(source), Removal: true}, &p.memory.Stripped) {
			p.out.Sources[key] = []ledger.Source{source}
			p.hold(key, source, fmt.Sprintf("labelRemovalBrake holds back the removal of labels from %s", source.Describe()))
		}
	}
}
