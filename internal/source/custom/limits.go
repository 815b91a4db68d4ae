package custom

import "earmark.dev/earmark/internal/yamlfile"

// The limits keep the agent within its memory. Each has room for some 3,000 rules, as a Node has for labels.
const (
	// MaxText is the most YAML in the folder of rules, and in the configuration file.
	MaxText = 512 << 10
	// maxValues is for one list of rules, with its aliases expanded.
	maxValues = 50_000
)

// spend takes one from budget for each value in v, and stops once it is overdrawn.
func spend(v yamlfile.Value, budget int) int {
	children := v.Items()
	for _, f := range v.Fields() {
		children = append(children, f.Value)
	}
	budget -= len(children)
	for _, child := range children {
		if budget < 0 {
			break
		}
		budget = spend(child, budget)
	}
	return budget
}
