package census

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/words"
)

// variant is the members that have the same amounts.
type variant struct {
	has   amounts
	nodes []string
	// odd are the rare variants that go under this one.
	odd []*variant
}

// shapes makes a shape of each common variant, and puts each rare one under the common one that it is nearest to.
func shapes(machine string, members []member) []Shape {
	var common []*variant
	for _, v := range variants(members) {
		// Only the largest can take it, so in a fleet where all differ there is little to search.
		large, _ := slices.BinarySearchFunc(common, v, func(c, v *variant) int {
			if rare(len(v.nodes), len(c.nodes)) {
				return -1
			}
			return 1
		})
		if _, kinds := v.nearest(common[:large]); kinds <= mostOddities {
			if i, _ := v.nearest(common); i < large {
				common[i].odd = append(common[i].odd, v)
				continue
			}
		}
		common = append(common, v)
	}
	shapes := make([]Shape, len(common))
	for i, v := range common {
		shapes[i] = v.shape(machine)
	}
	return shapes
}

// mostOddities is in how many ways a node may differ and still be the same build.
const mostOddities = 4

// rare is one in four at most, or one against two.
func rare(few, many int) bool { return few*3 <= many || few == 1 && many == 2 }

// variants puts the largest first.
func variants(members []member) []*variant {
	var all []*variant
	byCounts := map[string][]*variant{}
	for _, m := range members {
		key := m.has.counts()
		i := slices.IndexFunc(byCounts[key], func(v *variant) bool {
			kinds, _ := v.has.distance(m.has)
			return kinds == 0
		})
		if i < 0 {
			v := &variant{has: m.has}
			i, byCounts[key], all = len(byCounts[key]), append(byCounts[key], v), append(all, v)
		}
		v := byCounts[key][i]
		v.nodes = append(v.nodes, m.name)
	}
	slices.SortStableFunc(all, func(a, b *variant) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })
	return all
}

// nearest returns the first of others that differs least from v, and in how many ways.
func (v *variant) nearest(others []*variant) (index, kinds int) {
	kinds, units := math.MaxInt, 0
	for i, other := range others {
		if k, u := v.has.distance(other.has); k < kinds || k == kinds && u < units {
			index, kinds, units = i, k, u
		}
	}
	return index, kinds
}

// counts spells out the amounts that must be equal to be the same.
func (a amounts) counts() string {
	var text strings.Builder
	for _, t := range slices.SortedFunc(maps.Keys(a), trait.compare) {
		if !t.measured && a[t] != 0 {
			fmt.Fprintf(&text, "%d %q %q;", a[t], t.noun, t.detail)
		}
	}
	return text.String()
}

// differences gives the traits of which b has another amount, with that amount.
func (a amounts) differences(b amounts) iter.Seq2[trait, int] {
	return func(yield func(trait, int) bool) {
		for t, usual := range a {
			if found := b[t]; !t.same(usual, found) && !yield(t, found) {
				return
			}
		}
		for t, found := range b {
			if _, seen := a[t]; !seen && !t.same(0, found) && !yield(t, found) {
				return
			}
		}
	}
}

func (a amounts) distance(b amounts) (kinds, units int) {
	for t, found := range a.differences(b) {
		kinds, units = kinds+1, units+max(a[t]-found, found-a[t])
	}
	return kinds, units
}

func (v *variant) shape(machine string) Shape {
	type oddity struct {
		trait
		found int
	}
	s, oddities := Shape{Machine: machine, Nodes: v.nodes, Hardware: []string{}}, map[oddity][]string{}
	for _, odd := range v.odd {
		s.Nodes = append(s.Nodes, odd.nodes...)
		for t, found := range v.has.differences(odd.has) {
			oddities[oddity{t, found}] = append(oddities[oddity{t, found}], odd.nodes...)
		}
	}
	slices.Sort(s.Nodes)
	for _, t := range slices.SortedFunc(maps.Keys(v.has), trait.compare) {
		if v.has[t] > 0 {
			s.Hardware = append(s.Hardware, t.withDetail(t.of(v.has[t])))
		}
	}
	for _, o := range slices.SortedFunc(maps.Keys(oddities), func(a, b oddity) int { return cmp.Or(a.compare(b.trait), cmp.Compare(a.found, b.found)) }) {
		nodes, usual := slices.Sorted(slices.Values(oddities[o])), v.has[o.trait]
		summary := fmt.Sprintf("%d of %d nodes %s %s, not %d", len(nodes), len(s.Nodes), words.Agree(len(nodes), "has", "have"), o.of(o.found), usual)
		s.Odd = append(s.Odd, Odd{o.withDetail(summary), o.withDetail(strings.TrimPrefix(o.of(0), "0 ")), o.found, usual, nodes})
	}
	return s
}
