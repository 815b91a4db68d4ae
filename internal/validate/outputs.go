package validate

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

func (c objectChecker) outputs(r *rule.Rule) {
	doc, s := c.file.Document, r.Spec
	for _, o := range []struct {
		kind             nodeplan.Kind
		stem             string
		static, computed map[string]string
	}{
		{nodeplan.Label, ".label", s.Labels, s.LabelExpressions},
		{nodeplan.Annotation, ".annotation", s.Annotations, s.AnnotationExpressions},
		{nodeplan.Resource, ".extendedResource", s.ExtendedResources, s.ExtendedResourceExpressions},
	} {
		for name, value := range o.static {
			c.value(doc, rule.KeyPath(r.Path()+o.stem+"s", name), c.key(o.kind, name), value)
		}
		for name := range o.computed {
			c.refusal(doc, rule.KeyPath(r.Path()+o.stem+"Expressions", name), c.checkKey(c.key(o.kind, name)))
		}
	}
	for _, name := range r.LabelKeys() {
		_, static := s.Labels[name]
		if err := c.checkKey(c.key(nodeplan.Label, name)); err != nil && !static && s.LabelExpressions[name] == "" {
			c.refusal(doc, r.Path()+".labelsTemplate", fmt.Errorf("the label %q: %w", name, err))
		}
	}
	for i, taint := range s.Taints {
		c.refusal(doc, fmt.Sprintf("%s.taints[%d]", r.Path(), i), c.Policy.Check(nodeplan.TaintKey(taint), taint.Value))
	}
	for i, condition := range s.Conditions {
		c.refusal(doc, fmt.Sprintf("%s.conditions[%d].type", r.Path(), i), c.checkKey(nodeplan.Key{Kind: nodeplan.Condition, Name: condition.Type}))
	}
}

func (c *checker) nodeFeatureLabels(f manifest.Features) {
	for name, value := range f.Object.Spec.Labels {
		c.value(f.Labels, rule.KeyPath("", name), c.key(nodeplan.Label, name), value)
	}
}

func (c *checker) key(kind nodeplan.Kind, written string) nodeplan.Key {
	return nodeplan.Key{Kind: kind, Name: c.Policy.Qualify(written)}
}

func (c *checker) checkKey(key nodeplan.Key) error {
	return cmp.Or(policy.CheckName(key), c.Policy.Allows(key))
}

func (c *checker) value(doc yamlfile.Value, path string, key nodeplan.Key, value string) {
	warn := func(format string, args ...any) { c.note(manifest.At(doc, path, format, args...).AsWarning()) }
	name, element, isReference := rule.Reference(value)
	if key.Kind == nodeplan.Annotation || !strings.HasPrefix(value, "@") {
		if c.refusal(doc, path, c.Policy.Check(key, value)); isReference && catalog.IsBuiltin(name) {
			warn("@ values work only in labels and extendedResources, so this is written as it stands")
		}
		return
	}
	c.refusal(doc, path, c.checkKey(key))
	if f, builtin := catalog.Lookup(name); builtin && f.Kinds&feature.KindAttributes == 0 {
		warn("never resolves: @ values read only attributes, and %s has none", name)
	} else if builtin && !f.HasElement(element) {
		warn("%s", noSuchElement(f, element))
	}
}

// refusal notes what the policy said. What a setting leaves out on purpose is only a warning.
func (c *checker) refusal(doc yamlfile.Value, path string, err error) {
	if err != nil {
		finding := manifest.At(doc, path, "%v", err)
		finding.Warning = errors.Is(err, policy.ErrFiltered)
		c.note(finding)
	}
}
