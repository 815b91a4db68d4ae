package main

import (
	"encoding/xml"
	"path/filepath"
	"strings"
	"testing"

	"earmark.dev/earmark/test/scale/results"
)

func TestMediansBecomeTablesAndPlot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.jsonl")
	add := func(s results.Scenario, memory, seconds float64) {
		figures := map[results.Figure]float64{results.PeakMiB: memory, results.LabelledSeconds: seconds}
		if err := results.Append(path, results.Result{Scenario: s, Nodes: 1000, Figures: figures}); err != nil {
			t.Fatal(err)
		}
	}
	add(results.Earmark, 999, 999)
	add(results.NFD, 1200, 26)
	add(results.Earmark, 60, 1)
	add(results.Earmark, 50, 10.4)
	all, err := results.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	text := medians(all).markdown()
	for _, want := range []string{"### 1,000 nodes", "MiB | 1,200 | 60 (20×) |", "s | 26 | 10.4 (2.5×; the goal is 4×) |"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	var svg struct {
		Points []struct{} `xml:"g>circle"`
	}
	if err := xml.Unmarshal([]byte(medians(all).plot()), &svg); err != nil || len(svg.Points) != 4 {
		t.Errorf("the plot has %d points, want 4; error %v", len(svg.Points), err)
	}
}
