package chaos

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/testenv"
)

const (
	// faultsPerBurst is how many faults may pass with no controller at work.
	faultsPerBurst = 10
	// faultsPerRound is how many pass between two looks at the end state.
	faultsPerRound = 200
)

func setting(t *testing.T, name string, usual int) int {
	text := os.Getenv(name)
	if text == "" {
		return usual
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		t.Fatalf("%s must be a number above 0, not %q", name, text)
	}
	return n
}

func TestChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("takes most of a minute")
	}
	seed, total := setting(t, "CHAOS_SEED", 1), setting(t, "CHAOS_FAULTS", 100)
	t.Logf("make chaos SEED=%d FAULTS=%d", seed, total)
	w := newWorld(t, uint64(seed), setting(t, "CHAOS_NODES", 200))
	var history []string
	defer func() {
		if t.Failed() {
			t.Logf("the last faults:\n%s", strings.Join(history[max(0, len(history)-40):], "\n"))
			for i, r := range w.replicas {
				t.Logf("controller %d:\n%s", i, r.Tail(25))
			}
		}
	}()
	w.settle()
	start := time.Now()
	for len(history) < total {
		deck := w.deal()
		for _, f := range deck[:min(len(deck), total-len(history))] {
			history = append(history, fmt.Sprintf("%s %d: %s", time.Now().Format("15:04:05.000"), len(history)+1, f.name))
			f.cause(w)
			w.pause()
			w.supervise()
			if len(history)%faultsPerBurst == 0 {
				w.awaitLeader()
			}
			w.judge()
		}
		if len(history)%faultsPerRound == 0 || len(history) == total {
			w.settle()
			t.Logf("%d faults in %s: %s", len(history), time.Since(start).Round(time.Second), w.tally())
		}
	}
}

func (w *world) tally() (text string) {
	p := w.toControllers
	w.observer.read(func() {
		text = fmt.Sprintf("%d Node versions checked, %d keys rightly removed, %d paged and %d streaming lists failed, %d answers lost, %d Leases lost",
			w.observer.versions, w.observer.removals, p.pagedLists.spent.Load(), p.streamingLists.spent.Load(), p.writes.spent.Load()+w.toAgents.writes.spent.Load(), w.exits)
	})
	return text
}

// judge ends the run if the observer has seen a key go or change that should not have.
func (w *world) judge() {
	var seen []string
	w.observer.read(func() { seen = slices.Clone(w.observer.violations) })
	if len(seen) > 0 {
		w.t.Fatalf("%d violations, the first of them:\n%s", len(seen), strings.Join(seen[:min(len(seen), 20)], "\n"))
	}
}

// settle mends rules and hosts, and waits until every Node equals a fresh evaluation. It restarts no live controller.
func (w *world) settle() {
	for _, name := range slices.Sorted(maps.Keys(w.broken)) {
		w.setRule(w.rules[name])
	}
	for _, h := range w.hosts {
		if h.unreadable != nil {
			h.unreadable = nil
			w.publish(h)
		}
		if h.agent == nil {
			w.startAgent(h)
		}
	}
	want := w.evaluateAfresh()
	testenv.Eventually(w.t, func() (err error) {
		w.supervise()
		w.catchUp()
		w.judge()
		w.observer.read(func() {
			for _, h := range w.hosts {
				if name := h.bare.Name; err == nil && !maps.Equal(want[name], w.observer.nodes[name]) {
					err = &difference{name, want[name], w.observer.nodes[name]}
				}
			}
		})
		return err
	})
}

// difference is costly to spell out, and all but the last are thrown away.
type difference struct {
	node      string
	want, got keys
}

func (d *difference) Error() string {
	return fmt.Sprintf("%s differs from a fresh evaluation (-want +got):\n%s", d.node, cmp.Diff(d.want, d.got))
}

// evaluateAfresh labels Nodes that have no history, from what the hosts really have rather than from what was stored.
func (w *world) evaluateAfresh() map[string]keys {
	settings := policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace}
	settings.Config.EnableTaints = true
	p, err := policy.New(settings)
	testenv.Must(w.t, err)
	clients, err := cluster.NewClients(w.Config)
	testenv.Must(w.t, err)
	language := cel.New()
	var rules *cluster.Rules
	w.retry(func(ctx context.Context) (err error) {
		rules, err = clients.ReadRules(ctx, language, nil)
		return err
	})

	want := map[string]keys{}
	for _, h := range w.hosts {
		r, name := w.report(h), h.bare.Name
		objects := []*report.Object{{Namespace: testenv.Namespace, Name: name, Node: name, Writer: report.Agent, Features: r.Features, Labels: feature.NewPairs(r.Labels)}}
		if v := vendorObject(h); h.vendor {
			objects = append(objects, &report.Object{Namespace: v.Namespace, Name: v.Name, Node: name, Features: feature.FromNFD(v.Spec.Features), Labels: feature.NewPairs(v.Spec.Labels)})
		}
		decision, err := decide.New(p).Decide(decide.Input{Node: h.bare, Objects: objects, Rules: rules.Rules, Now: time.Now()})
		testenv.Must(w.t, err)
		want[name] = keysOf(nodeplan.Plan(h.bare, decision.Desired).Apply(h.bare, time.Now()))
	}
	return want
}
