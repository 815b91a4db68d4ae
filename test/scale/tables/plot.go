package main

import (
	"fmt"
	"html"
	"math"
	"strings"

	"earmark.dev/earmark/test/scale/results"
)

const panelWidth, panelHeight = 330.0, 220.0

type series struct {
	scenario results.Scenario
	colour   string
}

func plotted() []series {
	return []series{{results.NFD, "#d55e00"}, {results.Workers, "#009e73"}, {results.Earmark, "#0072b2"}, {results.Floor, "#777777"}}
}

// plot draws memory and time against fleet size, on axes that begin at zero.
func (d data) plot() string {
	var out strings.Builder
	out.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 340" font-family="sans-serif" font-size="12">
<title>Controller memory and time to label a fleet, against its size</title>
<rect width="840" height="340" fill="white"/>
`)
	d.panel(&out, 60, "Controller peak memory, MiB", results.PeakMiB)
	d.panel(&out, 475, "Start to all labelled, s", results.LabelledSeconds)
	for i, s := range plotted() {
		fmt.Fprintf(&out, `<circle cx="%d" cy="321" r="4" fill="%s"/><text x="%d" y="325">%s</text>`+"\n", 60+200*i, s.colour, 70+200*i, html.EscapeString(title(s.scenario)))
	}
	return out.String() + "</svg>\n"
}

func (d data) panel(out *strings.Builder, left int, heading string, figure results.Figure) {
	mostNodes, highest := 1.0, 1.0
	for _, s := range plotted() {
		for _, nodes := range d.sizes(s.scenario) {
			value, _ := d.figure(s.scenario, nodes, figure)
			mostNodes, highest = max(mostNodes, float64(nodes)), max(highest, value)
		}
	}
	across, up := ticks(mostNodes), ticks(highest)
	x := func(v float64) float64 { return v / across[len(across)-1] * panelWidth }
	y := func(v float64) float64 { return (1 - v/up[len(up)-1]) * panelHeight }

	fmt.Fprintf(out, `<g transform="translate(%d 40)"><text y="-18" font-weight="bold">%s</text>`+"\n", left, heading)
	for _, v := range up {
		fmt.Fprintf(out, `<path d="M0 %.1fh%.0f" stroke="#ddd"/><text x="-6" y="%.1f" text-anchor="end">%s</text>`+"\n", y(v), panelWidth, y(v)+4, number(v))
	}
	for _, v := range across {
		fmt.Fprintf(out, `<text x="%.1f" y="%.0f" text-anchor="middle">%s</text>`+"\n", x(v), panelHeight+18, number(v))
	}
	fmt.Fprintf(out, `<text x="%.0f" y="%.0f" text-anchor="middle">Nodes</text>`+"\n", panelWidth/2, panelHeight+36)
	for _, s := range plotted() {
		var points []string
		for _, nodes := range d.sizes(s.scenario) {
			if value, ok := d.figure(s.scenario, nodes, figure); ok {
				points = append(points, fmt.Sprintf("%.1f,%.1f", x(float64(nodes)), y(value)))
				fmt.Fprintf(out, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`+"\n", x(float64(nodes)), y(value), s.colour)
			}
		}
		fmt.Fprintf(out, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`+"\n", strings.Join(points, " "), s.colour)
	}
	out.WriteString("</g>\n")
}

// ticks returns at most six round values, from zero to top or just above.
func ticks(top float64) []float64 {
	step := math.Pow(10, math.Floor(math.Log10(top/5)))
	for _, factor := range []float64{2, 2.5, 2} {
		if 5*step < top {
			step *= factor
		}
	}
	values := []float64{0}
	for values[len(values)-1] < top {
		values = append(values, float64(len(values))*step)
	}
	return values
}
