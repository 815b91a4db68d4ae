package validatecmd_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/cli/validatecmd"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/testenv/repo"
)

func run(stdin string, args ...string) (output string, code int) {
	var out strings.Builder
	c := validatecmd.New()
	c.SetIn(strings.NewReader(stdin))
	c.SetOut(&out)
	c.SetArgs(append([]string{}, args...))
	c.SilenceUsage, c.SilenceErrors = true, true
	code = daemon.ExitCode(c.Execute())
	return out.String(), code
}

func TestEachMistakeIsNamed(t *testing.T) {
	want, err := os.ReadFile("testdata/want.txt")
	if err != nil {
		t.Fatal(err)
	}
	got, code := run("", "-f", "testdata")
	if diff := cmp.Diff(string(want), filepath.ToSlash(got)); diff != "" || code != 1 {
		t.Errorf("exit code %d\n%s", code, diff)
	}
}

func TestExitCodes(t *testing.T) {
	labelled := func(key string) string {
		return "{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeatureRule, metadata: {name: a}, spec: {rules: [{name: a, labels: {" + key + "}}]}}"
	}
	config := filepath.Join(t.TempDir(), "c")
	if err := os.WriteFile(config, []byte("extraLabelNs: [node-role.kubernetes.io]"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		stdin, args string
		want        int
	}{
		{labelled("a: b"), "--nodefeaturerule-file - --strict", 0},
		{"# nothing", "-f -", 0},
		{labelled("a: true"), "-f -", 0},
		{labelled("a: true"), "-f - --strict", 1},
		{labelled("node-role.kubernetes.io/a: b"), "-f -", 1},
		{labelled("node-role.kubernetes.io/a: b"), "-f - --config " + config, 0},
		{"just: words", "-f -", 1},
		{"{apiVersion: earmark.dev/v1alpha1, kind: Labeller}", "-f -", 1},
		{"{apiVersion: v1, kind: Namespace}", "-f - --strict", 0},
		{"core: {sleepInterval: soon}", "-f -", 1},
		{"excludeList: {a: [memory]}", "-f - --strict", 0},
		{"- {name: a, labels: {a: b}, matchFeature: []}", "-f -", 1},
		{"", "", 2},
		{"", "-f testdata/missing", 2},
		{"", "-f - --config testdata/missing", 2},
	} {
		if out, got := run(c.stdin, strings.Fields(c.args)...); got != c.want {
			t.Errorf("%s with %s: exit code %d, want %d\n%s", c.args, c.stdin, got, c.want, out)
		}
	}
}

func TestAFilesTextStaysText(t *testing.T) {
	out, _ := run(`{apiVersion: earmark.dev/v1alpha1, kind: NodeRule, metadata: {name: a}, spec: {rules: [{name: a, labels: {a: b},
  matchFeatures: [{feature: cpu.cpuid, matchName: {op: InRegexp, value: ["(\e\n"]}}]}]}}`, "-f", "-")
	if !strings.Contains(out, `\x1b`) || strings.Contains(out, "\x1b") || strings.Count(out, "\n") != 2 {
		t.Errorf("got %q", out)
	}
}

func TestJSON(t *testing.T) {
	out, _ := run("\nresyncPeriod: 1ms", "-f", "-", "-o", "json")
	var got map[string]any
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"valid": false, "objects": 1.0, "rules": 0.0, "skipped": 0.0, "errors": 1.0, "warnings": 0.0, "findings": []any{
		map[string]any{"severity": "error", "file": "<stdin>", "line": 2.0, "path": "resyncPeriod", "message": "must be 0 or at least 1s, not 1ms"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPublicRules(t *testing.T) {
	invalid := map[string]string{
		"homelab-broken-indent.yaml":  ":2: error: not valid YAML",
		"nvidia-tdx-wrong-shape.yaml": ":15: error: spec.rules[1].extendedResources: expected a mapping, found a list",
	}
	paths, _ := filepath.Glob(filepath.Join(repo.Shared(t, "rules"), "*.yaml"))
	if len(paths) <= len(invalid) {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		cause, bad := invalid[filepath.Base(path)]
		if out, code := run("", "-f", path); (code != 0) != bad || !strings.Contains(out, cause) {
			t.Errorf("%s: exit code %d\n%s", path, code, out)
		}
	}
}

// FuzzValidate checks that any input gets an answer, in lines of plain text.
func FuzzValidate(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*")
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			f.Add(string(text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if out, code := run(text, "-f", "-"); code > 1 || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("exit code %d: %q", code, out)
		}
	})
}

func BenchmarkExamples(b *testing.B) {
	for b.Loop() {
		if out, code := run("", "-f", repo.Path(b, "examples")); code != 0 {
			b.Fatal(out)
		}
	}
}
