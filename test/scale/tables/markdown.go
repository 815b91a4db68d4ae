package main

import (
	"fmt"
	"slices"
	"strings"

	"earmark.dev/earmark/test/scale/results"
)

type row struct {
	title  string
	figure results.Figure
	// agents and workers are the goals, as how many times less than NFD. Zero is no goal.
	agents, workers float64
}

func fleetRows() []row {
	return []row{
		{"Bytes stored per node, shared sets included", results.StoredBytes, 20, 0},
		{"Controller peak memory, MiB", results.PeakMiB, 15, 10},
		{"Controller CPU, start to all labelled, s", results.LabelledCPU, 10, 4},
		{"Start to all labelled, s", results.LabelledSeconds, 4, 1},
		{"New rule on a tenth of the nodes, s", results.RuleSeconds, 5, 5},
		{"One node's NodeFeature to its label, ms", results.ChangeMillis, 10, 10},
		{"Restart to a waiting change applied, s", results.RestartSeconds, 10, 1},
		{"API server peak memory, MiB", results.ServerMiB, 5, 0},
		{title: "Controller memory that is its program file, MiB", figure: results.MappedMiB},
		{title: "A changed NodeFeature to a bare watch, ms", figure: results.DeliveryMillis},
		{title: "API server CPU, start to all labelled, s", figure: results.ServerCPU},
		{title: "Bytes of a labelled Node", figure: results.NodeBytes},
		{title: "Node writes, start to all labelled", figure: results.LabelledWrites},
		{title: "Node writes for the new rule", figure: results.RuleWrites},
		{title: "Other Nodes that the new rule changed", figure: results.RuleStrayNodes},
		{title: "Other writes after the restart", figure: results.RestartWrites},
		{title: "Node joining during a fleet-wide change, ms", figure: results.JoinMillis},
		{title: "Nodes that the change had yet to reach by then", figure: results.JoinPendingNodes},
	}
}

func agentRows() []row {
	return []row{
		{title: "Resident memory, MiB", figure: results.ResidentMiB},
		{title: "Of that, its program file, MiB", figure: results.MappedMiB},
		{title: "Peak memory, MiB", figure: results.PeakMiB},
		{title: "CPU to start, ms", figure: results.StartCPUMillis},
		{title: "CPU in an idle minute, ms", figure: results.IdleCPUMillis},
		{title: "Requests in an idle minute", figure: results.IdleRequests},
		{title: "The controller's requests in that minute", figure: results.ControllerIdle},
		{title: "New features.d file to its label, ms", figure: results.FeatureFileMillis},
		{title: "Device event to its label, ms", figure: results.DeviceMillis},
	}
}

func title(s results.Scenario) string {
	return map[results.Scenario]string{
		results.NFD: "NFD, tuned", results.Earmark: "Earmark", results.Workers: "Earmark with NFD's workers",
		results.CEL: "Earmark with ten CEL rules", results.Unshared: "Earmark, nothing shared", results.NFDLean: "NFD without `kernel.config`",
		results.Crowded: "Earmark with 500 rules and 50 groups", results.Floor: "The patches alone", results.Agent: "Earmark's agent", results.NFDWorker: "NFD's worker",
	}[s]
}

func (d data) markdown() string {
	var out strings.Builder
	for _, nodes := range d.sizes(results.NFD, results.Earmark, results.CEL, results.Crowded, results.Unshared, results.NFDLean) {
		fmt.Fprintf(&out, "### %s nodes\n\n", number(float64(nodes)))
		d.table(&out, nodes, fleetRows(), results.NFD, results.Earmark, results.Workers)
		d.table(&out, nodes, fleetRows(), results.CEL, results.Crowded, results.Unshared, results.NFDLean)
		if seconds, ok := d.figure(results.Floor, nodes, results.LabelledSeconds); ok {
			server, _ := d.figure(results.Floor, nodes, results.ServerCPU)
			memory, _ := d.figure(results.Floor, nodes, results.ServerMiB)
			fmt.Fprintf(&out, "A bare client needs %s s, and %s s of the API server's CPU, for the same patches as Earmark.\n", number(seconds), number(server))
			fmt.Fprintf(&out, "With those, the Nodes and the pods, but no NodeFeature, the API server peaks at %s MiB.\n\n", number(memory))
		}
	}
	if len(d.sizes(results.Agent)) > 0 {
		out.WriteString("### One node\n\n")
		d.table(&out, 1, agentRows(), results.NFDWorker, results.Agent)
	}
	var notes []string
	for _, r := range d {
		notes = append(notes, "Measured with "+r.Setting+".")
		if r.SameLabelsAs != "" {
			notes = append(notes, fmt.Sprintf("Same labels on all %s nodes: %s; %s.", number(float64(r.Nodes)), title(r.SameLabelsAs), title(r.Scenario)))
		}
	}
	slices.Sort(notes)
	return out.String() + strings.Join(slices.Compact(notes), "\n") + "\n"
}

// table leaves out the rows and columns that were not measured.
func (d data) table(out *strings.Builder, nodes int, rows []row, columns ...results.Scenario) {
	columns = slices.DeleteFunc(columns, func(s results.Scenario) bool { return d[key{s, nodes}].Figures == nil })
	if len(columns) == 0 {
		return
	}
	out.WriteString("| |")
	for _, s := range columns {
		fmt.Fprintf(out, " %s |", title(s))
	}
	fmt.Fprintf(out, "\n| --- |%s\n", strings.Repeat(" --: |", len(columns)))
	for _, r := range rows {
		cells := make([]string, len(columns))
		for i, s := range columns {
			cells[i] = d.cell(s, nodes, r)
		}
		if strings.Join(cells, "") != "" {
			fmt.Fprintf(out, "| %s | %s |\n", r.title, strings.Join(cells, " | "))
		}
	}
	out.WriteString("\n")
}

// cell adds the ratio to tuned NFD where there is a goal, and names a goal that is missed.
func (d data) cell(s results.Scenario, nodes int, r row) string {
	value, ok := d.figure(s, nodes, r.figure)
	if !ok {
		return ""
	}
	goal := map[results.Scenario]float64{results.Earmark: r.agents, results.CEL: r.agents, results.Workers: r.workers}[s]
	nfd, compared := d.figure(results.NFD, nodes, r.figure)
	switch {
	case goal == 0 || !compared || value <= 0:
		return number(value)
	case nfd/value < goal:
		return fmt.Sprintf("%s (%s×; the goal is %s×)", number(value), number(nfd/value), number(goal))
	}
	return fmt.Sprintf("%s (%s×)", number(value), number(nfd/value))
}
