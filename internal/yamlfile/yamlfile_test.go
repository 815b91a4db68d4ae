package yamlfile_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"earmark.dev/earmark/internal/yamlfile"
)

type Inner struct {
	Name string `json:"name"`
}

type config struct {
	Inner   `json:",inline"`
	Classes []string           `json:"classes,omitempty"`
	Labels  map[string]string  `json:"labels"`
	Wait    metav1.Duration    `json:"wait"`
	Limit   intstr.IntOrString `json:"limit"`
	Address *netip.Addr        `json:"address"`
	On      *bool              `json:"enabled"`
	Count   int32              `json:"count"`
	Rules   []config           `json:"rules"`
}

func decode(text string, into *config) ([]string, error) {
	docs, err := yamlfile.Parse("f.yaml", []byte(text))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	warnings, err := docs[0].Decode(into, yamlfile.Options{})
	var lines []string
	for _, w := range warnings {
		lines = append(lines, w.String())
	}
	return lines, err
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Comparer(func(a, b netip.Addr) bool { return a == b })); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDecodesOntoDefaultsHoweverSaved(t *testing.T) {
	const text = `# A comment.
classes: [0300, 1.10, 1e3, no, 0x8086]
labels: &common {b: true}
wait: 90s
limit: 5
address: 10.0.0.1
enabled: yes
rules:
  - labels:
      b: own
      <<: [*common, {c: merged}]
`
	want := config{
		Inner: Inner{"kept"}, Classes: []string{"0300", "1.10", "1e3", "no", "0x8086"},
		Labels: map[string]string{"a": "1", "b": "true"}, Wait: metav1.Duration{Duration: 90 * time.Second},
		Limit: intstr.FromInt32(5), Address: new(netip.MustParseAddr("10.0.0.1")), On: new(true),
		Rules: []config{{Labels: map[string]string{"b": "own", "c": "merged"}}},
	}
	asJSON, err := json.MarshalIndent(want, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"plain":   text,
		"CRLF":    strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":     "\ufeff" + text,
		"UTF-16":  "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
		"markers": "---\n# nothing\n---\n" + text + "---\n",
		"JSON":    string(asJSON),
	} {
		t.Run(name, func(t *testing.T) {
			defaults := map[string]string{"a": "1"}
			got := config{Inner: Inner{"kept"}, Classes: []string{"03"}, Labels: defaults}
			warnings, err := decode(saved, &got)
			if err != nil || warnings != nil {
				t.Fatal(warnings, err)
			}
			equal(t, got, want)
			equal(t, defaults, map[string]string{"a": "1"})
		})
	}
}

func TestErrorsNameLineFieldAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for text, want := range map[string]string{
		"rules:\n- {}\n- count: 1.5":                `f.yaml:3: rules[1].count: expected a whole number of up to 32 bits, found "1.5"`,
		"wait: 60\nenabled: maybe":                  "f.yaml:1: wait: expected a duration such as 30s or 1h, found \"60\"\nf.yaml:2: enabled: expected true or false, found \"maybe\"",
		"classes: a":                                `f.yaml:1: classes: expected a list, found "a"`,
		"labels:\n  x.io/y: [a]":                    `f.yaml:2: labels["x.io/y"]: expected a single value, found a list`,
		"labels: {{ .Values.x }}":                   "f.yaml:1: labels: a key must be text; put a value that starts with { or [ in quotes",
		"count: 1\nname:\u00a0a: b\n  c: d":         "f.yaml:3: not valid YAML: mapping values are not allowed in this context; line 2 has a no-break space, which YAML does not take for a space",
		"{\n\"rules\": [\n{},\n{\"count\":\n1.5}]}": `f.yaml:4: rules[1].count: expected a whole number of up to 32 bits, found "1.5"`,
		"{" + strings.Repeat("a,", 100_001) + "}":   "f.yaml:1: has a mapping with more than 100000 keys",
		"- a":                          "f.yaml:1: expected a mapping, found a list",
		"name: a\n  count: 1":          "f.yaml:2: not valid YAML: mapping values are not allowed in this context",
		"rules: &self\n- rules: *self": "f.yaml:1: nested more than 200 deep, or an anchor contains itself",
		bomb:                           "f.yaml:1: its aliases expand to more than 8 MiB",
		"[" + strings.Repeat("a,", 2_000_000) + "]": "f.yaml: has more than 2 million values; split it into several files",
		strings.Repeat(" ", yamlfile.MaxSize+1):     "f.yaml: larger than 32 MiB",
		`labels: {"\e[2J": []}`:                     `f.yaml:1: labels["\x1b[2J"]: expected a single value, found a list`,
	} {
		_, err := decode(text, new(config))
		equal(t, fmt.Sprint(err), want)
	}
}

func TestWarnsOfUnusedKeys(t *testing.T) {
	var got config
	warnings, err := decode("name: a\nrules:\n- lables: {}\n  zzz: 1\nCount: 1\nname: b\n", &got)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got.Name, "b")
	equal(t, warnings, []string{
		"f.yaml:1: name: duplicate key; the one on line 6 is used",
		`f.yaml:3: rules[0].lables: unknown key; did you mean "labels"?`,
		"f.yaml:4: rules[0].zzz: unknown key",
		`f.yaml:5: Count: unknown key; did you mean "count"?`,
	})
}

func TestFind(t *testing.T) {
	docs, err := yamlfile.Parse("f.yaml", []byte("a: 1\n---\nrules:\n- labels:\n    x: 0300\n    x.io/y: '1'\n"))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"rules[0].labels.x":         `5 "0300" false true`,
		"rules[0].labels.x.io/y":    `6 "1" true true`,
		"rules[0].labels[x.io/y]":   `6 "1" true true`,
		`rules[0].labels["x.io/y"]`: `6 "1" true true`,
		"rules[0].labels.z":         `4 "" false false`,
		"rules[1]":                  `3 "" false false`,
	} {
		v, ok := docs[1].Find(path)
		equal(t, fmt.Sprintf("%d %q %t %t", v.Line, v.Text(), v.Quoted(), ok), want)
	}
}

func TestLoadConfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.conf")
	for _, c := range []struct{ file, options, want string }{
		{"", "", "default 1 <nil>"},
		{"# only comments\n", `{"count": 3}`, "default 3 <nil>"},
		{"NAME: file\ncount: 2\n", "Count: 3", "file 3 <nil>"},
		{"name: file\n", "count: []", "file 1 -options:1: count: expected a single value, found a list"},
		{"name: a\n---\nname: b\n", "", "default 1 " + path + ":3: a second document; a configuration file has only one"},
	} {
		if c.file != "" {
			if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got := config{Inner: Inner{"default"}, Count: 1}
		_, err := yamlfile.LoadConfig(path, c.options, &got)
		equal(t, fmt.Sprint(got.Name, " ", got.Count, " ", err), c.want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("rules:\n- &a {name: x, limit: 1e3}\n- <<: *a\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode(text, new(config)); err != nil && !strings.HasPrefix(err.Error(), "f.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

// FuzzJSON checks that any JSON text reads as encoding/json reads it.
func FuzzJSON(f *testing.F) {
	for _, text := range []string{`"\ud83d\ude00"`, `"a\/b"`, "\"\x7f\u0085\"", `"null"`, `"<<"`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want string
		if !jsontext.Value(text).IsValid() || json.Unmarshal([]byte(text), &want) != nil {
			t.Skip()
		}
		var got config
		if _, err := decode(`{"name": `+text+`}`, &got); err != nil || got.Name != want {
			t.Errorf("got %q, %v; want %q", got.Name, err, want)
		}
	})
}
