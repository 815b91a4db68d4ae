package census

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

// Comparison is how two nodes' features differ.
type Comparison struct {
	First       string       `json:"first"`
	Second      string       `json:"second"`
	Differences []Difference `json:"differences"`
}

// Difference is how one feature differs. An element is a flag, name=value, or an instance's name=value pairs.
type Difference struct {
	Feature    string   `json:"feature"`
	OnlyFirst  []string `json:"onlyFirst,omitempty"`
	OnlySecond []string `json:"onlySecond,omitempty"`
	// Unknown says on which node the feature could not be told, and why. It is then not compared.
	Unknown []string `json:"unknown,omitempty"`
}

// Compare leaves out the nodes' names. The order of instances does not count, but their number does.
func Compare(first, second Node) Comparison {
	c, names := Comparison{first.Name, second.Name, []Difference{}}, []string{}
	for _, node := range []Node{first, second} {
		names = slices.AppendSeq(slices.AppendSeq(names, maps.Keys(node.Features.Sets)), maps.Keys(node.Features.Unknown))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		d := Difference{Feature: name}
		var sets []*feature.Set
		for _, node := range []Node{first, second} {
			set, why := node.Features.Lookup(name)
			if sets = append(sets, set); why != "" {
				d.Unknown = append(d.Unknown, node.Name+": "+why)
			}
		}
		if d.Unknown == nil && name != "system.name" && !sets[0].Equal(sets[1]) {
			a, b := elements(sets[0]), elements(sets[1])
			d.OnlyFirst, d.OnlySecond = without(a, b), without(b, a)
		}
		if len(d.Unknown)+len(d.OnlyFirst)+len(d.OnlySecond) > 0 {
			c.Differences = append(c.Differences, d)
		}
	}
	return c
}

func elements(set *feature.Set) []string {
	all := append(slices.Collect(set.Flags()), pairs(set.Attributes())...)
	for _, instance := range set.Instances() {
		all = append(all, strings.Join(pairs(instance), " "))
	}
	slices.Sort(all)
	return all
}

func pairs(p feature.Pairs) []string {
	var all []string
	for name, value := range p.All() {
		if strings.ContainsAny(value, ` "`) {
			value = strconv.Quote(value)
		}
		all = append(all, name+"="+value)
	}
	return all
}

// without takes one of all away for each like it in others.
func without(all, others []string) []string {
	counts := map[string]int{}
	for _, element := range others {
		counts[element]++
	}
	var left []string
	for _, element := range all {
		if counts[element]--; counts[element] < 0 {
			left = append(left, element)
		}
	}
	return left
}
