package syncpolicy

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/api/v1alpha1"
)

func TestPatterns(t *testing.T) {
	for text, want := range map[string][]string{
		"":                         nil,
		"^a$":                      {"^a$"},
		"^a$,b":                    {"^a$", "b"},
		"a, b":                     {"a", "b"},
		"^rack[0-9]{1,3}$,[a,b]":   {"^rack[0-9]{1,3}$", "[a,b]"},
		`a\,b`:                     {`a\,b`},
		"a\nb\n":                   {"a", "b"},
		"\r\n  a \r\n\r\n\tb\r\n ": {"a", "b"},
	} {
		var p Patterns
		if err := p.Set(text); err != nil || !slices.Equal(p.texts(), want) {
			t.Errorf("%q gives %q, %v; want %q", text, p.texts(), err, want)
		}
	}
	for text, want := range map[string]string{
		"a,":         "empty",
		"a,\nb":      "empty",
		"a,,b":       "empty",
		"a(":         `pattern "a(": error parsing regexp`,
		"*.example":  `pattern "*.example"`,
		`["a", "b"]`: "one bare pattern to a line",
		"- a\n- b":   "one bare pattern to a line",
		"\ufeffa":    `"\ufeffa"`,
	} {
		if err := new(Patterns).Set(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestPatternsThatMatchEverythingAreWarnedOf(t *testing.T) {
	for pattern, want := range map[string]int{".*": 1, ".": 1, "^": 1, "a|": 1, "/": 1, "example.com/.*": 0, "^rack$": 0} {
		if got := extra(t, pattern).Warnings(); len(got) != 2*want {
			t.Errorf("%q: %v", pattern, got)
		}
	}
}

func TestFromArgs(t *testing.T) {
	e := FromArgs([]string{"--leader-elect", "--additional-sync-machine-labels=a,b", "--additional-sync-machine-annotations", "c", "--additional-sync-machine-labels=("})
	if e.Labels.String() != "a,b" || e.Annotations.String() != "c" {
		t.Errorf("got %v", e)
	}
}

func TestHistoryKeepsAPatternWhileANodeNeedsIt(t *testing.T) {
	p := newPair(t)
	p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation] = "^rack$\n^row$"
	if New(p.settings, p.cluster).Recorded() {
		t.Error("a new pattern counts as recorded")
	}
	p.machine.Labels["rack"] = "7"
	p.sync()

	p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation] = "^zone$"
	history := func(nodes ...*corev1.Node) string { return New(p.settings, p.cluster).History(slices.Values(nodes)) }
	if got := history(p.node); got != `{"labels":["^rack$","^zone$"]}` {
		t.Errorf("before the Node is synced: %s", got)
	}
	p.sync()
	p.expect("label rack", absent)
	if got := history(p.node); got != `{"labels":["^zone$"]}` || !New(p.settings, p.cluster).HasFormer() {
		t.Errorf("after the Node is synced: %s", got)
	}
	p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation] = "("
	if got := history(); got != `{"labels":["^rack$","^row$","^zone$"]}` {
		t.Errorf("with an invalid pattern: %s", got)
	}
}
