package tmpl

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func devices(n int) Data {
	data := Data{}
	for i := range n {
		data.Add("pci.device", []map[string]string{{"class": "0302", "id": fmt.Sprint(i), "text": "a\ninjected=true"}})
	}
	return data
}

func run(text string, data Data) (map[string]string, error) {
	t, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return t.Run(data)
}

func TestResults(t *testing.T) {
	for text, want := range map[string]string{
		"\r\n a=b=c \r\n\r\n":     "b=c",
		`a={{ len .pci.device }}`: "2",
		`{{ range .pci.device }}{{ if eq .id "1" }}{{ break }}{{ end }}a={{ .id | add1 | printf "%03d" }}{{ end }}`:                       "001",
		`{{ define "x" }}a={{ . }}{{ end }}{{ template "x" "called" }}`:                                                                   "called",
		`{{ $in := dict }}{{ $d := dict "in" $in }}{{ $_ := set $in "k" "v" }}a={{ $d.in.k }}`:                                            "v",
		`a={{ merge (dict "x" 1) (dict "x" 2 "y" 3) | toJson }}`:                                                                          `{"x":1,"y":3}`,
		`a={{ "b" | eq "b" }},{{ ne (index .pci.device 0).id "0" }},{{ eq (first (list)) nil }},{{ first (list) }},{{ default "d" nil }}`: "true,false,true,<no value>,d",
		`a={{ regexReplaceAll "[^a-z]+" "x (y)" "_" }}{{ semverCompare ">=1.2" "1.3.0" }}{{ seq 3 }}{{ (semver "4.5.6").Minor }}`:         "x_y_true1 2 35",
		`{{ printf "x=y\na=%d" 1 }}`: "1",
	} {
		if got, err := run(text, devices(2)); err != nil || got["a"] != want {
			t.Errorf("%s gave %q, %v; want a=%s", text, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a=b\n{{ nothing }}":                 `line 2: function "nothing" not defined`,
		`a={{ env "HOME" }}`:                 `function "env" is not available`,
		`a={{ genCA "x" 1 }}`:                `function "genCA" is not available`,
		`a={{ _step -99 }}`:                  `function "_step" not defined`,
		`a={{ fail "no" }}`:                  `line 1: at <fail "no">: error calling fail: no`,
		`{{ template "x" }}`:                 `template "x" not defined`,
		`a={{ len 1 }}`:                      `line 1: at <len 1>`,
		`{{ eq . 1 }}`:                       `at <eq . 1>`,
		`a={{ .usb.device }}`:                `map has no entry for key "usb"`,
		"bare":                               `gave the line "bare", which is not key=value`,
		`a={{ (index .pci.device 0).text }}`: `a line break in a value would add the key "injected"`,
		strings.Repeat(" ", maxText+1):       "over the limit",
		strings.Repeat("{{if 1}}", 500) + strings.Repeat("{{end}}", 500): "is nested more than",
	} {
		if _, err := run(text, devices(1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const big = `{{ $s := repeat 500000 "x" }}`
	for _, text := range []string{
		`{{ range 1000000000000 }}{{ end }}`,
		`{{ $l := until 1000 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`,
		`{{ define "x" }}{{ template "x" }}{{ template "x" }}{{ end }}{{ template "x" }}`,
		`{{ range 100000 }}a=bcdefgh{{ end }}`,
		`{{ until 2000000000 }}`, `{{ until -2000000000 }}`, `{{ seq 2000000000 }}`, `{{ seq 0 1 2000000000 }}`,
		`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`,
		`{{ repeat 2000000000 "xx" }}`, `{{ indent 2000000000 "x" }}`, `{{ randAlpha 2000000000 }}`,
		`{{ printf "%999999d" (until 5000) }}`, `{{ printf (repeat 5000 "%[1]*[2]d") 999999 1 }}`,
		big + `{{ printf (repeat 5000 "%[1]s") $s }}`, big + `{{ replace "" $s $s }}`, big + `{{ join $s (until 5000) }}`,
		big + `{{ regexReplaceAll "" $s $s }}`, big + `{{ mustRegexMatch "(x?){999}y" $s }}`, big + `{{ wrapWith 1 $s $s }}`,
		big + `{{ range 1000 }}{{ $_ := sha512sum $s }}{{ end }}`,
		`{{ uniq (until 100000) }}`,
		`{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $s := "\\" }}{{ range 60 }}{{ $s = js $s }}{{ end }}`,
		`{{ $l := list }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ $d }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" (append list $d) }}`,
		`{{ $l := list }}{{ range 60 }}{{ $l = append $l $l }}{{ end }}`,
		`{{ $l := until 100000 }}{{ range 100000 }}{{ $_ := mustAppend $l 1 }}{{ end }}`,
		big + `{{ $d := dict }}{{ $l := list $d }}{{ range 14 }}{{ $l = concat $l $l }}{{ end }}{{ $_ := set $d "k" $s }}{{ $l }}`,
		big + `{{ $d := dict }}{{ $l := list $d }}{{ range 14 }}{{ $l = concat $l $l }}{{ end }}{{ $_ := set $d "k" $s }}{{ if $l | eq $l }}{{ end }}`,
		`{{ $d := dict }}{{ range 60 }}{{ $_ := merge $d (dict "a" $d) (dict "b" $d) }}{{ end }}`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := run(text, nil)
		runtime.ReadMemStats(&after)
		if _, limited := errors.AsType[limitError](err); !limited {
			t.Errorf("%s: got %v, want it stopped by a limit", text, err)
		}
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 512 {
			t.Errorf("%s allocated %d MiB", text, mib)
		}
	}
}

func TestLimitsLeaveRoomForRealWork(t *testing.T) {
	got, err := run(`{{ $ids := list }}{{ range .pci.device }}{{ if lt (atoi .id) 300 }}{{ $ids = append $ids .id }}{{ end }}
		pci-{{ .class | lower | trunc 4 }}_{{ regexReplaceAll "[^0-9]" .id "" }}={{ printf "%s-%05d" .class 1 }}
		{{ end }}n={{ $ids | uniq | len }}`, devices(5000))
	if err != nil || len(got) != 5001 || got["n"] != "300" {
		t.Errorf("got %d keys, %v", len(got), err)
	}
}

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\n  b={{ .x }}\n{{ $v := 1 }}c=":                            "[a b c] []",
		"{{ range .x }}\n gpu-{{ .id }}.present=1\n{{ end }}":           "[] [gpu-]",
		"a{{ if .x }}b{{ else }}c{{ end }}=1":                           "[ab ac] []",
		"a={{ range .x }}{{ . }}-{{ end }}":                             "[a] []",
		"{{ range .x }}a{{ if . }}{{ break }}{{ end }}=1\n{{ end }}b=2": "[a ab b] []",
		"{{ .x }}=1":       "[] []*",
		`a={{ "1\nb=2" }}`: "[a] []*",
	} {
		parsed, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(parsed.Keys(), parsed.keys.prefixes)
		if parsed.Could("anything") {
			got += "*"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestUnstable(t *testing.T) {
	for text, want := range map[string][]string{
		`{{ now }}{{ randInt 1 2 }}{{ keys dict }}{{ lower "A" }}`: {"keys", "now", "randInt"},
		`{{ keys dict | sortAlpha }}`:                              nil,
	} {
		if parsed, err := Parse(text); err != nil || !slices.Equal(parsed.Unstable(), want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

// FuzzTemplate also checks that only a line break in the data can give a key that was not foreseen.
func FuzzTemplate(f *testing.F) {
	f.Add("{{ range .pci.device }}a{{ .id }}={{ .class | upper }}\n{{ else }}b=c{{ end }}")
	f.Add(`{{ with $x := list 1 }}{{ range $x }}a{{ continue }}{{ end }}{{ end }}={{ eq . . }}`)
	data := devices(2)
	for _, device := range data["pci"]["device"] {
		maps.DeleteFunc(device, func(_, value string) bool { return strings.Contains(value, "\n") })
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := run(text, data); err != nil && strings.HasPrefix(err.Error(), "a line break") {
			t.Error(err)
		}
	})
}
