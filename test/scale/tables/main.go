// Command tables turns the benchmark's results into the Markdown tables and the plot of docs/performance.md.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"

	"earmark.dev/earmark/test/scale/results"
)

func main() {
	plotPath := flag.String("plot", "", "write the plot to this SVG `file`")
	flag.Parse()
	if err := run(flag.Args(), *plotPath); err != nil {
		fmt.Fprintln(os.Stderr, "tables:", err)
		os.Exit(1)
	}
}

func run(paths []string, plotPath string) error {
	if len(paths) != 1 {
		return errors.New("name one file of results")
	}
	all, err := results.Read(paths[0])
	if err != nil {
		return err
	}
	d := medians(all)
	fmt.Print(d.markdown())
	if plotPath == "" {
		return nil
	}
	return os.WriteFile(plotPath, []byte(d.plot()), 0o644)
}

type key struct {
	scenario results.Scenario
	nodes    int
}

// data has one result for each scenario and size.
type data map[key]results.Result

// medians takes each figure's median over the runs of a scenario.
func medians(all []results.Result) data {
	runs := map[key][]results.Result{}
	for _, r := range all {
		runs[key{r.Scenario, r.Nodes}] = append(runs[key{r.Scenario, r.Nodes}], r)
	}
	d := data{}
	for k, some := range runs {
		d[k] = median(some)
	}
	return d
}

func median(runs []results.Result) results.Result {
	middle, values := runs[0], map[results.Figure][]float64{}
	for _, r := range runs {
		middle.SameLabelsAs = cmp.Or(middle.SameLabelsAs, r.SameLabelsAs)
		for figure, value := range r.Figures {
			values[figure] = append(values[figure], value)
		}
	}
	middle.Figures = map[results.Figure]float64{}
	for figure, all := range values {
		slices.Sort(all)
		middle.Figures[figure] = (all[(len(all)-1)/2] + all[len(all)/2]) / 2
	}
	return middle
}

func (d data) figure(scenario results.Scenario, nodes int, figure results.Figure) (float64, bool) {
	value, ok := d[key{scenario, nodes}].Figures[figure]
	return value, ok
}

// sizes returns the fleet sizes at which any of these scenarios ran.
func (d data) sizes(scenarios ...results.Scenario) []int {
	var sizes []int
	for k := range d {
		if slices.Contains(scenarios, k.scenario) {
			sizes = append(sizes, k.nodes)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// number has no more digits than one run can vouch for.
func number(v float64) string {
	switch {
	case v >= 1000:
		whole := int(math.Round(v))
		return fmt.Sprintf("%s,%03d", number(float64(whole/1000)), whole%1000)
	case v >= 20 || v == math.Trunc(v):
		return strconv.FormatFloat(v, 'f', 0, 64)
	case v >= 1:
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}
