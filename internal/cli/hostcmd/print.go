package hostcmd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
)

// printLabels gives each key as it will be on the Node.
func printLabels(w io.Writer, labels map[string]string) error {
	onNode := map[string]string{}
	for key, value := range labels {
		if !strings.Contains(key, "/") {
			key = nfd.FeatureLabelNs + "/" + key
			if _, spelledOut := labels[key]; spelledOut {
				continue
			}
		}
		onNode[key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(onNode)) {
		if _, err := fmt.Fprintf(w, "%s=%s\n", key, onNode[key]); err != nil {
			return err
		}
	}
	return nil
}

const (
	// longSet is the size above which a set of flags or attributes is only counted, unless asked for.
	longSet   = 300
	lineWidth = 100
)

func printFeatures(w io.Writer, features feature.Map, inFull bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range slices.Sorted(maps.Keys(features)) {
		switch set := features[name]; {
		case set.Len() == 0:
			fmt.Fprintf(table, "%s: empty\n", cell(name))
		case set.Len() > longSet && !inFull && !set.Is(feature.KindInstances):
			fmt.Fprintf(table, "%s: %d elements; see them with --only %[1]s\n", cell(name), set.Len())
		default:
			fmt.Fprintf(table, "%s:\n", cell(name))
			printFlags(table, set)
			for key, value := range set.Attributes().All() {
				fmt.Fprintf(table, "  %s\t%s\n", cell(key), cell(value))
			}
			printInstances(table, set.Instances())
		}
	}
	return table.Flush()
}

func printFlags(w io.Writer, set *feature.Set) {
	line := ""
	for name := range set.Flags() {
		if line != "" && len(line)+len(name) > lineWidth {
			fmt.Fprintln(w, " "+line)
			line = ""
		}
		line += " " + cell(name)
	}
	if line != "" {
		fmt.Fprintln(w, " "+line)
	}
}

// printInstances heads each column with the attribute's name as a rule must spell it.
func printInstances(w io.Writer, instances []feature.Pairs) {
	names := map[string]string{}
	for _, instance := range instances {
		maps.Insert(names, instance.All())
	}
	columns := slices.Sorted(maps.Keys(names))
	if i := slices.Index(columns, "name"); i > 0 {
		columns = slices.Insert(slices.Delete(columns, i, i+1), 0, "name")
	}
	row := func(text func(column string) string) {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = text(column)
		}
		fmt.Fprintln(w, "  "+strings.Join(cells, "\t"))
	}
	if len(columns) > 0 {
		row(cell)
	}
	for _, instance := range instances {
		row(func(column string) string {
			if value, ok := instance.Get(column); ok {
				return cell(value)
			}
			return "-"
		})
	}
}

// cell quotes text that is empty or could disturb a table or a terminal.
func cell(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\ufffd' }) {
		return strconv.Quote(text)
	}
	return text
}
