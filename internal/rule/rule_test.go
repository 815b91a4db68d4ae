package rule_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/cel"
)

type m = map[string]string

func compile(t testing.TB, kind rule.Kind, name, spec string) *rule.Object {
	t.Helper()
	source := rule.Source{Kind: kind, Name: name}
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "\t", " ")), &source.Spec); err != nil {
		t.Fatal(err)
	}
	lang := cel.New()
	return rule.Compile(source, lang)
}

// program compiles rules that are each the inside of a YAML mapping.
func program(t testing.TB, rules ...string) *rule.Program {
	t.Helper()
	return rule.NewProgram(compile(t, rule.NodeRule, "o", "rules: [{"+strings.Join(rules, "}, {")+"}]"))
}

func node() feature.View {
	return feature.View{
		Sets: feature.Map{
			"t.flag":     feature.Flags("a", "b"),
			"t.attr":     feature.Attributes(m{"n": "5", "text": "abc", "t": "true", "v": "5.14.0-427.el9.x86_64", "long": "6.6.87.2-wsl"}),
			"t.inst":     feature.Instances(m{"id": "x", "size": "big"}, m{"id": "y", "size": "7"}, m{"id": "z", "size": "9"}),
			"t.none":     feature.Instances(),
			"t.multi":    feature.Union(feature.Flags("f"), feature.Attributes(m{"k": "1"})),
			"node.label": feature.Attributes(m{"pool": "gpu"}),
		},
		Unknown: m{"t.lost": "permission denied", "pci.device": "permission denied"},
	}
}

func last(p *rule.Program, view feature.View) rule.Outcome {
	outcomes := p.Evaluate(rule.Input{Features: view, Trace: true}).Outcomes
	return outcomes[len(outcomes)-1]
}

func term(name, expressions string) string {
	return fmt.Sprintf("{feature: %s, matchExpressions: {%s}}", name, expressions)
}

func all(terms ...string) string { return "matchFeatures: [" + strings.Join(terms, ", ") + "]" }

const (
	hit  = "{feature: t.flag}"
	miss = "{feature: t.absent}"
	lost = "{feature: t.lost}"
)

func TestMatching(t *testing.T) {
	anyOf := func(a, b string) string { return "matchAny: [{" + all(a) + "}, {" + all(b) + "}]" }
	for want, rules := range map[rule.Verdict][]string{
		rule.Match: {
			"",
			all(term("T.Attr", `"n": {op: Gt, value: ["4"]}, text: {op: InRegexp, value: [x, b]}, t: {op: IsTrue}, gone: {op: DoesNotExist}`)),
			all(term("t.attr", `"n": {op: GeLe, value: ["5", "6"]}, text: {op: NotIn, value: [ab]}`)),
			all(term("t.attr", `v: {op: GtLt, type: version, value: ["5.9", v5.14.1]}, long: {op: Gt, type: version, value: [6.6.87]}`)),
			all(term("t.multi", `f: {op: Exists}, k: {op: Le, value: ["1"]}`)),
			all(term("t.inst", `size: {op: Gt, value: ["8"]}`)),
			all(term("t.flag", "")), all("{feature: t.none}"),
			all(`{feature: t.inst, matchName: {op: In, value: [size]}}`),
			anyOf(lost, hit), anyOf(term("t.attr", `text: {op: Gt, value: ["1"]}`), hit),
			`when: 'instances("t.inst").size() == 3'`,
		},
		rule.NoMatch: {
			all(term("t.absent", "a: {op: DoesNotExist}")), all(term("t.none", "a: {op: DoesNotExist}")), all(term("t.none", "")),
			all(term("t.attr", "gone: {op: NotIn, value: [a]}")), all(term("t.attr", "text: {op: IsFalse}")),
			all(term("t.attr", `"n": {op: GtLt, value: ["5", "6"]}`)), all(term("t.attr", `"n": {op: Lt, value: ["5"]}`)),
			all(term("t.flag", "a: {op: NotIn, value: [x]}")),
			all(term("t.multi", "f: {op: DoesNotExist}")), all(term("t.multi", "k: {op: DoesNotExist}")),
			all(term("t.inst", `id: {op: In, value: ["y"]}, size: {op: In, value: ["9"]}`)),
			all(term("t.attr", `gone: {op: InRegexp, value: ["("]}`)),
			all(term("t.attr", `text: {op: Gt, value: ["1"]}, z: {op: Exists}`)),
			all(lost, miss), all(miss) + ", " + anyOf(lost, lost), all(lost) + ", when: 'false'",
			all(miss) + ", labelsTemplate: '{{', when: 'nonsense(', for: soon",
			all(term("rule.matched", "a: {op: DoesNotExist}")),
		},
		rule.Unknown: {
			all(hit, lost), anyOf(miss, lost), all(term("t.lost", "a: {op: DoesNotExist}")),
			all(term("t.attr", `text: {op: InRegexp, value: ["("]}`)), all(term("t.attr", `text: {op: Gt, value: ["1"]}`)),
			all(term("t.attr", `gone: {op: Exists, value: [a]}`)), all(term("t.attr", `text: null`)),
			all(term("t.inst", `size: {op: Gt, value: ["9"]}`)),
			all(term("t.inst", `size: {op: Gt, value: ["8"]}`)) + ", labelsTemplate: 'a={{ len .t.inst }}'",
			anyOf(hit, lost) + ", labelsTemplate: a=b", all(hit) + ", varsTemplate: '{{'", all(hit) + ", labelsTemplate: bare",
			"when: 'pci.device.size() < 8'", "when: 'nonsense('", "for: soon",
			"labelExpressions: {a: 'pci.device.size()'}", "conditions: [{type: A, messageExpression: '1/0'}]",
		},
	} {
		for _, text := range rules {
			if o := last(program(t, text), node()); o.Verdict != want || (o.Cause != nil) != (want == rule.Unknown) {
				t.Errorf("%s: got %s (%v), want %s", text, o.Verdict, o.Cause, want)
			}
		}
	}
}

func TestCauses(t *testing.T) {
	for text, want := range map[string]rule.Cause{
		all(lost): {Text: "t.lost could not be told: permission denied"},
		all(term("t.attr", `text: {op: Gt, value: ["1"]}`)):    {Error: true, Text: `spec.rules[0].matchFeatures[0].matchExpressions.text: "abc" is not an integer`},
		all(hit) + `, labelsTemplate: "a=b\nc={{ .t.flags }}"`: {Error: true, Text: `spec.rules[0].labelsTemplate: line 2: at <.t.flags>: map has no entry for key "flags"`},
	} {
		if got := last(program(t, text), node()).Cause; got == nil || *got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	object := compile(t, rule.NodeRule, "o", `
nodeSelector: {matchExpressions: [{key: a, operator: Near}]}
rules:
- {name: a, for: 1d, labels: {x: "@cpu.model"}, labelsTemplate: a=b}
- {name: "a#2", varsTemplate: 'a={{ now }}', `+all(term("t.attr", `
	a: {op: In}, b: {op: Gt, value: ["5,1"], type: version}, c: {op: GeLe, value: ["2", "2"]}, d: {op: Equals}`))+`}
- {name: a, when: "1 +"}
- {}`)
	var got []string
	for _, p := range object.Problems {
		got = append(got, fmt.Sprintf("%.95s, warning=%t", p, p.Warning))
	}
	for _, r := range object.Rules {
		got = append(got, r.Name)
	}
	const x = "spec.rules[1].matchFeatures[0].matchExpressions."
	want := []string{
		`spec.nodeSelector: "Near" is not a valid label selector operator, warning=false`,
		`spec.rules[0].for: "1d" is not a duration such as 90s, 5m or 1h30m, warning=false`,
		`spec.rules[0].labelsTemplate: never runs, as the rule has neither matchFeatures nor matchAny, warning=true`,
		`spec.rules[0].labels.x: "@cpu.model" is not of the form @domain.feature.element, warning=false`,
		x + `a.value: In takes at least one value, warning=false`,
		x + `b.value[0]: "5,1" is not a version, warning=false`,
		x + `c.value: GeLe needs its first value below its s, warning=false`,
		x + `d.op: "Equals" is not one of In, NotIn, InRegex, warning=false`,
		`spec.rules[1].varsTemplate: uses now, whose result can change while the node does not, warning=true`,
		`spec.rules[2].when: line 1, column 4: Syntax error: mismatched input '<EOF>' expecting {'[', '{, warning=false`,
		"a", "a#2", "a#3", "#1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOutputs(t *testing.T) {
	o := last(program(t, `
	labels: {static: s}, labelExpressions: {computed: "1 + 1"}, extendedResourceExpressions: {r: 'quantity("2048Mi")'},
	labelsTemplate: "static=t\ncomputed=t\n{{ range $f, $all := .t }}last={{ $f }}\n {{ $f }}={{ toJson $all }} \n{{ end }}",
	conditions: [{type: A}, {type: B, status: "False", reason: R, messageExpression: 'elements("t.attr").text'}],
	matchAny: [{`+all(term("t.flag", "a: {op: Exists}"))+`}, {`+all(miss)+`}, {`+all(term("t.multi", "x: {op: DoesNotExist}"))+`}], `+
		all(term("t.inst", "id: {op: In, value: [z]}"))), node())
	want := []any{
		m{
			"static": "s", "computed": "2", "last": "inst", "flag": `[{"Name":"a"}]`,
			"multi": `[{"Name":"x"},{"Name":"x","Value":""}]`, "inst": `[{"id":"z","size":"9"}]`,
		},
		m{"r": "2Gi"},
		[]v1alpha1.Condition{{Type: "A", Status: "True", Reason: "RuleMatched"}, {Type: "B", Status: "False", Reason: "R", Message: "abc"}},
	}
	if diff := cmp.Diff(want, []any{o.Labels, o.Resources, o.Conditions}); diff != "" {
		t.Error(o.Cause, diff)
	}
}

func TestNamesOfFlagsAndAttributesComeInOneOrder(t *testing.T) {
	view := feature.View{Sets: feature.Map{"t.multi": feature.Union(feature.Flags("a", "c"), feature.Attributes(m{"b": "1"}))}}
	o := last(program(t, all("{feature: t.multi, matchName: {op: Exists}}")+", labelsTemplate: 'x={{ range .t.multi }}{{ .Name }}{{ end }}'"), view)
	if o.Labels["x"] != "abc" {
		t.Errorf("got %v", o.Labels)
	}
}

func TestBackReferences(t *testing.T) {
	p := []string{
		"labels: {sure: a, both: label, same: a, changed: a}, vars: {both: var}",
		"labels: {waiting: a}, for: 1m",
		"labels: {maybe: a, same: a, changed: b, settled: a}, " + all(lost),
		"labelsTemplate: '{{ range .t.lost }}gpu-{{ .Name }}=true{{ end }}', " + all(lost),
		"labels: {settled: b}",
	}
	names := func(x string) string { return all("{feature: rule.matched, matchName: " + x + "}") }
	asks := func(x string) string { return all(term("rule.matched", x)) }
	for want, rules := range map[rule.Verdict][]string{
		rule.Match: {
			asks("sure: {op: Exists}, both: {op: In, value: [var]}, same: {op: In, value: [a]}, settled: {op: In, value: [b]}"),
			asks("changed: {op: In, value: [a, b]}, waiting: {op: DoesNotExist}, cpu-x: {op: DoesNotExist}"),
			names("{op: InRegexp, value: [^su]}"),
			`when: 'rule.matched.sure == "a" && !("waiting" in rule.matched)'`,
		},
		rule.NoMatch: {asks("maybe: {op: In, value: [b]}"), asks("cpu-x: {op: Exists}"), names("{op: In, value: [other]}")},
		rule.Unknown: {
			asks("maybe: {op: Exists}"), asks("maybe: {op: DoesNotExist}"), asks("changed: {op: In, value: [a]}"), asks("gpu-x: {op: IsTrue}"),
			names("{op: In, value: [maybe]}"), names("{op: In, value: [gpu-x]}"),
			asks("changed: {op: Exists}") + ", labelsTemplate: 'x={{ (index .rule.matched 0).Value }}'",
			`when: '"maybe" in rule.matched'`, `when: 'rule.matched.size() > 0'`,
		},
	} {
		for _, text := range rules {
			if o := last(program(t, append(slices.Clip(p), text)...), node()); o.Verdict != want {
				t.Errorf("%s: got %s (%v), want %s", text, o.Verdict, o.Cause, want)
			}
		}
	}

	result := program(t, p...).Evaluate(rule.Input{Features: node()})
	for value, want := range (m{
		"plain": "plain", "@t.attr.text": "abc", "@rule.matched.settled": "b", "@rule.matched.same": "a",
		"@t.attr.gone": "absent", "@T.attr.text": "absent", "@t.inst.id": "absent", "@t": "absent", "@rule.matched.waiting": "absent",
		"@t.lost.a": "unknown", "@rule.matched.changed": "unknown", "@rule.matched.gpu-0": "unknown",
	}) {
		got, found, unknown := result.Resolve(value)
		if unknown != nil {
			got = "unknown"
		} else if !found {
			got = "absent"
		}
		if got != want {
			t.Errorf("%s resolves to %s, want %s", value, got, want)
		}
	}
}

func TestOnlyRulesFillRuleMatched(t *testing.T) {
	view := feature.View{Sets: feature.Map{rule.Matched: feature.Attributes(m{"forged": "true"})}, RestUnknown: "no report"}
	if o := last(program(t, "", all(term("rule.matched", "forged: {op: Exists}"))), view); o.Verdict != rule.NoMatch {
		t.Errorf("got %s", o.Verdict)
	}
}

func TestOrderAndScope(t *testing.T) {
	reads := all(term("rule.matched", "k: {op: Exists}"))
	p := rule.NewProgram(
		compile(t, rule.NodeFeatureGroup, "d", "rules: [{}, {"+reads+"}, {vars: {k: v}}, {"+reads+"}]"),
		compile(t, rule.NodeRule, "b", "rules: [{"+reads+"}]"),
		compile(t, rule.NodeFeatureRule, "b", "rules: [{"+reads+"}, {vars: {k: v}}]"),
		compile(t, rule.NodeFeatureGroup, "a", "rules: [{vars: {k: v}}]"))
	var got string
	for _, o := range p.Evaluate(rule.Input{}).Outcomes {
		got += fmt.Sprintf("%s:%s ", o.Rule.Object.Name, o.Verdict)
	}
	if want := "a:Match b:NoMatch b:Match b:Match d:Match d:NoMatch d:Match d:Match "; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFor(t *testing.T) {
	start := time.Unix(1000, 0)
	p := program(t, "for: 1m, labels: {a: b}")
	since := func(*rule.Rule) (time.Time, bool) { return start, true }
	for want, inputs := range map[rule.Verdict][]rule.Input{
		rule.Pending: {{Now: start}, {Now: start.Add(time.Minute - 1), MatchedSince: since}},
		rule.Match:   {{Now: start.Add(time.Minute), MatchedSince: since}},
	} {
		for _, in := range inputs {
			if o := p.Evaluate(in).Outcomes[0]; o.Verdict != want || o.Since != start || o.Due != start.Add(time.Minute) || o.Labels["a"] != "b" {
				t.Errorf("at %s got %+v, want %s", in.Now, o, want)
			}
		}
	}
}

func TestNodeSelector(t *testing.T) {
	unknown := feature.View{RestUnknown: "no Node"}
	for _, c := range []struct {
		selector string
		view     feature.View
		want     rule.Verdict
	}{
		{"{matchLabels: {pool: gpu}}", node(), rule.Match},
		{"{matchLabels: {pool: cpu}}", node(), rule.NotSelected},
		{"{matchExpressions: [{key: pool, operator: DoesNotExist}]}", feature.View{}, rule.Match},
		{"{matchLabels: {pool: gpu}}", unknown, rule.Unknown},
		{"{}", unknown, rule.Match},
		{"{matchLabels: {'not a key': gpu}}", node(), rule.Unknown},
	} {
		if o := last(rule.NewProgram(compile(t, rule.NodeRule, "o", "{rules: [{}], nodeSelector: "+c.selector+"}")), c.view); o.Verdict != c.want {
			t.Errorf("%s: got %s, want %s", c.selector, o.Verdict, c.want)
		}
	}
}

func TestReadsNode(t *testing.T) {
	for text, want := range map[string]bool{
		all(hit) + ", labels: {a: '@numa.node.id'}": false, all("{feature: Node.Info}"): true, "labels: {a: '@node.label.x'}": true,
		all(hit) + ", labelsTemplate: 'a=@node.label.x'": true, "when: 'has(node.annotation.x)'": true,
	} {
		if got := program(t, text).ReadsNode(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

func TestTraceNamesWhatFailed(t *testing.T) {
	for text, want := range (m{
		all(hit, term("t.inst", `id: {op: In, value: [z]}, size: {op: In, value: ["8"]}`)):                  `[t.inst size: wanted In [8], found "9" on the closest of 3 instances]`,
		all(term("t.attr", "gone: {op: Exists}")) + ", matchAny: [{" + all(miss) + "}, {" + all(hit) + "}]": `[t.attr gone: wanted Exists, found nothing]`,
		"matchAny: [{" + all(miss) + "}, {" + all(hit) + "}, {" + all(lost) + "}], when: '1 > 2'":           `[when: wanted 1 > 2, found false]`,
		"matchAny: [{" + all(lost, miss) + "}, {" + all(hit, lost) + "}]":                                   `[t.lost: wanted the feature, found no answer (t.lost could not be told: permission denied)]`,
		all("{feature: t.flag, matchName: {op: In, value: [c]}}"):                                           `[t.flag names: wanted In [c], found 0 that match]`,
	}) {
		if got := fmt.Sprint(last(program(t, text), node()).Failed()); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestPatternsShareALimit(t *testing.T) {
	matching := func(pattern string) string {
		return "{" + all(term("t.attr", "text: {op: InRegexp, value: ['"+pattern+"']}")) + "}"
	}
	large := matching(strings.Repeat(".{999}", 60))
	o := compile(t, rule.NodeRule, "o", "rules: ["+large+", "+large+", "+matching("^abc$")+"]")
	if len(o.Problems) != 1 || o.Problems[0].Rule.Index != 1 || !strings.Contains(o.Problems[0].Message, "over the limit") {
		t.Errorf("got %v, want only the second pattern refused", o.Problems)
	}
}

func FuzzVersion(f *testing.F) {
	f.Add("v5.14.0-427.el9", "5.014")
	f.Add("1..2", "99999999999999999999.")
	f.Fuzz(func(t *testing.T, first, second string) {
		a, rest, errA := rule.ParseVersion(first)
		b, _, errB := rule.ParseVersion(second)
		if errA != nil || errB != nil {
			t.Skip()
		}
		if string(a)+rest != strings.TrimPrefix(first, "v") || a.Compare(b) != -b.Compare(a) || a.Compare(a+".0") != 0 || a.Compare(a+".1") >= 0 {
			t.Errorf("got %q and %q, which compare as %d", a, b, a.Compare(b))
		}
	})
}
