// Package census compares nodes' features: a fleet by the shape of its hardware, and two nodes in full.
package census

import (
	"cmp"
	"maps"
	"slices"

	"earmark.dev/earmark/internal/feature"
)

// Node is a node's name and features.
type Node struct {
	Name     string
	Features feature.View
}

// Census is the hardware of a fleet.
type Census struct {
	Nodes  int     `json:"nodes"`
	Shapes []Shape `json:"shapes"`
	// Untold are the nodes whose hardware is not known in full. They are in no shape, so that none seems to lack a part.
	Untold []Untold `json:"untold,omitempty"`
}

// Shape is the nodes that have the same hardware, but for the odd ones.
type Shape struct {
	Machine  string   `json:"machine"`
	Hardware []string `json:"hardware"`
	Nodes    []string `json:"nodes"`
	Odd      []Odd    `json:"odd,omitempty"`
}

// Odd is a few nodes that differ from their shape in one way.
type Odd struct {
	// Summary is a sentence such as "3 of 400 nodes have 7 GPUs, not 8".
	Summary string   `json:"summary"`
	What    string   `json:"what"`
	Found   int      `json:"found"`
	Usual   int      `json:"usual"`
	Nodes   []string `json:"nodes"`
}

// Untold is the nodes that could not be told for one reason.
type Untold struct {
	Why   string   `json:"why"`
	Nodes []string `json:"nodes"`
}

type member struct {
	name string
	has  amounts
}

// kin are nodes that can be compared: one family, reporting the same features, which NFD's worker has fewer of.
type kin struct {
	family  string
	reports uint
}

// Take groups nodes, which should be in order of name. The largest shape comes first.
func Take(nodes []Node) Census {
	c, readers := Census{Nodes: len(nodes), Shapes: []Shape{}}, readers()
	needed := []string{firmware, processor}
	for _, r := range readers {
		needed = append(needed, r.feature)
	}
	// Like nodes share their sets, so each is read once.
	type reading struct {
		reader int
		set    *feature.Set
	}
	read, kins, untold := map[reading]amounts{}, map[kin][]member{}, map[string][]string{}
	for _, node := range nodes {
		if why := doubt(node.Features, needed); why != "" {
			untold[why] = append(untold[why], node.Name)
			continue
		}
		k, m := kin{family: family(node.Features.Sets)}, member{node.Name, amounts{}}
		for i, r := range readers {
			key := reading{i, node.Features.Sets[r.feature]}
			if key.set == nil {
				continue
			}
			if k.reports |= 1 << i; read[key] == nil {
				read[key] = amounts{}
				r.read(key.set, func(t trait, amount int) {
					t.feature = i
					read[key][t] += amount
				})
			}
			maps.Copy(m.has, read[key])
		}
		kins[k] = append(kins[k], m)
	}
	for k, members := range kins {
		c.Shapes = append(c.Shapes, shapes(k.family, members)...)
	}
	slices.SortFunc(c.Shapes, func(a, b Shape) int {
		return cmp.Or(cmp.Compare(len(b.Nodes), len(a.Nodes)), cmp.Compare(a.Nodes[0], b.Nodes[0]))
	})
	for _, why := range slices.Sorted(maps.Keys(untold)) {
		c.Untold = append(c.Untold, Untold{why, untold[why]})
	}
	return c
}

func doubt(view feature.View, needed []string) string {
	for _, name := range needed {
		if _, why := view.Lookup(name); why != "" {
			return why
		}
	}
	return ""
}
