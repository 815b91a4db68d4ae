package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/manifest"
)

const clean = `apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: a
spec:
  rules:
  - name: r
    labels: {x: "true"}
    labelsTemplate: |
      a=1
      b=2
    matchFeatures:
    - feature: pci.device
      matchExpressions: {class: {op: In, value: ["0300"]}}
`

func read(text string) *manifest.Files {
	var f manifest.Files
	f.Add("f", []byte(text))
	return &f
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	body := strings.SplitN(clean, "\n", 3)[2]
	want := read(clean).Rules[0].Source
	for name, text := range map[string]string{
		"several documents": "---\n# nothing\n---\n{apiVersion: v1, kind: Namespace}\n---\n" + clean + "---\n",
		"twice":             strings.Replace(clean, "name: r", "name: old", 1) + "---\n" + clean,
		"list":              `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + `]}`,
		"typed list":        "apiVersion: nfd.k8s-sigs.io/v1alpha1\nkind: NodeFeatureRuleList\nitems:\n- " + strings.ReplaceAll(body, "\n", "\n  "),
		"JSON with tabs":    strings.ReplaceAll(string(asJSON), ",", ",\n\t"),
		"CRLF and BOM":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"namespace":         strings.Replace(clean, "name: a", "name: a\n  namespace: FILLED IN LATER", 1),
		"from a cluster":    strings.Replace(clean, "name: a", "name: a\n  generation: 3\n  creationTimestamp: \"2026-01-02T03:04:05Z\"", 1) + "status: {matchedNodes: 1}",
		"OpenShift":         strings.Replace(clean, "nfd.k8s-sigs.io", "nfd.openshift.io", 1),
		"unquoted":          strings.NewReplacer(`"0300"`, "0300", `"true"`, "true").Replace(clean),
		"a null label":      strings.Replace(clean, `"true"`, `"true", dropped: `, 1),
	} {
		f := read(text)
		if applied := f.Applied(); f.Err() != nil || len(applied) != 1 {
			t.Errorf("%s: got %d objects, %v", name, len(applied), f.Err())
		} else if diff := cmp.Diff(want, applied[0].Source); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if f := read("# only\n# comments\n"); len(f.Findings)+len(f.Rules)+len(f.Others) > 0 {
		t.Errorf("comments gave %+v", f)
	}
}

func TestFoldersDumpsAndStandardInput(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"gpu-1.json": `{"flags": {"a.b": {"elements": {"x": {}}}}, "attributes": null}`, "notes.txt": "{", ".hidden.yaml": "{",
		"sub/rule.yml": clean,
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	const nodeFeature = `{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature, metadata: {name: x, labels: {nfd.node.kubernetes.io/node-name: gpu-2}}, spec: {labels: {a: b}}}`
	for recursive, rules := range map[bool]int{false: 0, true: 1} {
		f, err := manifest.Load([]string{dir, "-"}, strings.NewReader(nodeFeature), recursive)
		if err != nil || len(f.Findings) > 0 || len(f.Rules) != rules || len(f.Features) != 2 {
			t.Fatalf("got %+v, %v", f, err)
		}
		if dump, object := f.Features[0], f.Features[1]; dump.Node != "gpu-1" || len(dump.Object.Spec.Features.Flags["a.b"].Elements) != 1 ||
			object.Node != "gpu-2" || object.Object.Spec.Labels["a"] != "b" {
			t.Errorf("got %+v", f.Features)
		}
	}
	for _, path := range []string{filepath.Join(dir, "missing.yaml"), t.TempDir()} {
		if _, err := manifest.Load([]string{path}, nil, false); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func FuzzAdd(f *testing.F) {
	f.Add(clean)
	f.Add("{kind: List, items: [null, {kind: NodeRule, spec: {rules: [1, null, {labels: {a: }}]}}]}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range read(text).Findings {
			if finding.File != "f" || finding.Message == "" {
				t.Errorf("got %+v", finding)
			}
		}
	})
}
