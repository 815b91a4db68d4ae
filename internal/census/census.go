// Package census compares nodes' features: a fleet by the shape of its hardware, and two nodes in full.
package census

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/words"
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

// variant is the members that have the same amounts.
type variant struct {
	has   amounts
	nodes []string
	// odd are the rare variants that go under this one.
	odd []*variant
}

// shapes makes a shape of each common variant, and puts each rare one under the common one that it is nearest to.
func shapes(machine string, members []member) []Shape {
	all := map[trait]bool{}
	for _, m := range members {
		for t := range m.has {
			all[t] = true
		}
	}
	traits := slices.SortedFunc(maps.Keys(all), trait.compare)
	distance := func(a, b amounts) (kinds, units int) {
		for _, t := range traits {
			if !t.same(a[t], b[t]) {
				kinds, units = kinds+1, units+max(a[t]-b[t], b[t]-a[t])
			}
		}
		return kinds, units
	}

	var variants, common []*variant
	for _, m := range members {
		i := slices.IndexFunc(variants, func(v *variant) bool {
			return !slices.ContainsFunc(traits, func(t trait) bool { return !t.same(v.has[t], m.has[t]) })
		})
		if i < 0 {
			i, variants = len(variants), append(variants, &variant{has: m.has})
		}
		variants[i].nodes = append(variants[i].nodes, m.name)
	}
	slices.SortStableFunc(variants, func(a, b *variant) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })
	for _, v := range variants {
		if len(common) > 0 {
			nearest := slices.MinFunc(common, func(a, b *variant) int {
				kindsA, unitsA := distance(v.has, a.has)
				kindsB, unitsB := distance(v.has, b.has)
				return cmp.Or(cmp.Compare(kindsA, kindsB), cmp.Compare(unitsA, unitsB))
			})
			if kinds, _ := distance(v.has, nearest.has); kinds <= mostOddities && rare(len(v.nodes), len(nearest.nodes)) {
				nearest.odd = append(nearest.odd, v)
				continue
			}
		}
		common = append(common, v)
	}
	shapes := make([]Shape, len(common))
	for i, v := range common {
		shapes[i] = v.shape(machine, traits)
	}
	return shapes
}

// mostOddities is in how many ways a node may differ and still be the same build.
const mostOddities = 4

// rare is one in four at most, or one against two.
func rare(few, many int) bool { return few*3 <= many || few == 1 && many == 2 }

func (v *variant) shape(machine string, traits []trait) Shape {
	s := Shape{Machine: machine, Nodes: v.nodes, Hardware: []string{}}
	for _, odd := range v.odd {
		s.Nodes = slices.Concat(s.Nodes, odd.nodes)
	}
	slices.Sort(s.Nodes)
	for _, t := range traits {
		usual := v.has[t]
		if usual > 0 {
			s.Hardware = append(s.Hardware, t.withDetail(t.of(usual)))
		}
		byAmount := map[int][]string{}
		for _, odd := range v.odd {
			if found := odd.has[t]; !t.same(found, usual) {
				byAmount[found] = append(byAmount[found], odd.nodes...)
			}
		}
		for _, found := range slices.Sorted(maps.Keys(byAmount)) {
			nodes := slices.Sorted(slices.Values(byAmount[found]))
			summary := fmt.Sprintf("%d of %d nodes %s %s, not %d", len(nodes), len(s.Nodes), words.Agree(len(nodes), "has", "have"), t.of(found), usual)
			s.Odd = append(s.Odd, Odd{t.withDetail(summary), t.withDetail(strings.TrimPrefix(t.of(0), "0 ")), found, usual, nodes})
		}
	}
	return s
}
