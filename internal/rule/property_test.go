package rule_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"weak"

	"pgregory.net/rapid"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/ruletest"
)

func drawn(t *rapid.T) ruletest.Random {
	seed := rapid.Uint64().Draw(t, "seed")
	return ruletest.Random{IntN: rand.New(rand.NewPCG(seed, 0)).IntN, Faults: rapid.Bool().Draw(t, "faults"), Linked: true}
}

func randomSource(random ruletest.Random, n int) rule.Source {
	var spec nfd.NodeFeatureRuleSpec
	for i := range n {
		spec.Rules = append(spec.Rules, random.Rule(fmt.Sprint("r", i)))
	}
	return rule.FromFeatureRule("o", spec)
}

func sameOutcome(a, b rule.Outcome) bool {
	a.Rule, a.Trace, b.Rule, b.Trace = nil, nil, nil, nil
	return reflect.DeepEqual(a, b)
}

func TestWhatIsToldDoesNotDependOnWhatIsUnknown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := drawn(t)
		p := rule.NewProgram(rule.Compile(randomSource(random, 40), nil))
		hidden := rapid.SampledFrom([]string{"t.flag", "t.attr", "t.inst", "t.multi"}).Draw(t, "hidden")
		features := random.Features()
		partial := p.Evaluate(rule.Input{Features: feature.View{Sets: features, Unknown: m{hidden: "hidden"}}})
		for range 5 {
			whole := maps.Clone(features)
			whole[hidden] = random.Features()[hidden]
			full := p.Evaluate(rule.Input{Features: feature.View{Sets: whole}})
			for i, o := range partial.Outcomes {
				if o.Verdict != rule.Unknown && !sameOutcome(o, full.Outcomes[i]) {
					t.Fatalf("without %s:\n%+v\nwith it:\n%+v", hidden, o, full.Outcomes[i])
				}
			}
			for k := range 12 {
				key := fmt.Sprint("@rule.matched.k", k)
				got, found, unknown := partial.Resolve(key)
				if want, there, _ := full.Resolve(key); unknown == nil && (got != want || found != there) {
					t.Fatalf("%s is %q without %s, and %q with it", key, got, hidden, want)
				}
			}
		}
	})
}

func TestWhatIsRememberedChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := drawn(t)
		source := randomSource(random, 20)
		shared := rule.NewProgram(rule.Compile(source, nil))
		models := []feature.Map{random.Features(), random.Features()}
		views := make([]feature.View, 6)
		for i := range views {
			views[i] = feature.View{Sets: feature.Map{}, Unknown: m{}}
			for _, name := range slices.Sorted(maps.Keys(models[0])) {
				if views[i].Sets[name] = models[random.IntN(2)][name]; random.IntN(8) == 0 {
					views[i].Unknown[name] = "hidden"
				}
			}
		}
		results := make([]rule.Result, len(views))
		var running sync.WaitGroup
		for i, view := range views {
			running.Go(func() { results[i] = shared.Evaluate(rule.Input{Features: view}) })
		}
		running.Wait()
		for i, view := range views {
			for j, want := range rule.NewProgram(rule.Compile(source, nil)).Evaluate(rule.Input{Features: view}).Outcomes {
				if got := results[i].Outcomes[j]; !sameOutcome(got, want) {
					t.Fatalf("got %+v, and afresh %+v", got, want)
				}
			}
		}
	})
}

func TestTraceExplainsEveryMiss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := drawn(t)
		view := feature.View{Sets: random.Features(), Unknown: m{"t.flag": "hidden"}}
		for _, o := range rule.NewProgram(rule.Compile(randomSource(random, 30), nil)).Evaluate(rule.Input{Features: view, Trace: true}).Outcomes {
			missed := slices.ContainsFunc(o.Trace, func(c rule.Check) bool { return c.Branch < 0 && c.Verdict == rule.NoMatch })
			if o.Verdict == rule.NoMatch && len(o.Failed()) == 0 || missed && o.Verdict != rule.NoMatch {
				t.Fatalf("%s with the trace %v", o.Verdict, o.Trace)
			}
		}
	})
}

func TestMemoryOfResultsKeepsNoSetAlive(t *testing.T) {
	p := program(t, all(term("t.inst", "id: {op: Exists}"))+`, labelsTemplate: 'a={{ len .t.inst }}', when: 'instances("t.inst").size() > 0'`)
	set := func() weak.Pointer[feature.Set] {
		view := node()
		if o := last(p, view); o.Labels["a"] != "3" {
			t.Fatalf("got %+v", o)
		}
		return weak.Make(view.Sets["t.inst"])
	}()
	if runtime.GC(); set.Value() != nil {
		t.Error("the set is still alive")
	}
	runtime.KeepAlive(p)
}

func FuzzRules(f *testing.F) {
	f.Add("rules: [{" + all(term("t.attr", `v: {op: GeLe, type: version, value: ["1", "6"]}`)) + ", labels: {a: '@t.attr.n'}}]")
	f.Add("rules: [{matchAny: [{" + all("{feature: rule.matched, matchName: {op: Gt}}") + "}], varsTemplate: '{{ . }}=1'}]")
	f.Fuzz(func(t *testing.T, text string) {
		var source rule.Source
		if yaml.Unmarshal([]byte(text), &source.Spec) != nil {
			return
		}
		result := rule.NewProgram(rule.Compile(source, nil)).Evaluate(rule.Input{Features: node(), Trace: true})
		for _, o := range result.Outcomes {
			if o.Failed(); (o.Verdict == rule.Unknown) != (o.Cause != nil) {
				t.Errorf("%s with the cause %v", o.Verdict, o.Cause)
			}
			for _, value := range o.Labels {
				result.Resolve(value)
			}
		}
	})
}
