package decide

import (
	"strings"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
)

// CouldGive reports whether a rule could give key on some node, by name or by a template.
func (d *Decider) CouldGive(r *rule.Rule, key nodeplan.Key) bool {
	templated := func(written string) bool { return d.policy.Qualify(written) == key.Name && r.CouldLabel(written) }
	return (&pass{Decider: d}).spells(r.Spec, key) ||
		key.Kind == nodeplan.Label && (templated(key.Name) || templated(strings.TrimPrefix(key.Name, policy.DefaultPrefix)))
}
