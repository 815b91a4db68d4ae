package rule

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/rule/tmpl"
)

// output is one map that a rule gives. Its static values beat its expressions, which beat its template.
type output struct {
	static      map[string]string
	expressions []keyedExpression
	// keys are those known without a node, sorted.
	keys []string

	templatePath  string
	template      *tmpl.Template
	templateFault *Cause
}

type keyedExpression struct {
	key string
	*expression
}

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

// output compiles the fields <stem>s, <stem>Expressions and <stem>sTemplate.
func (c *compiler) output(stem string, static, expressions map[string]string, template string) output {
	o := output{static: static, keys: sortedKeys(static), templatePath: stem + "sTemplate"}
	for _, key := range sortedKeys(expressions) {
		x := c.expression(KeyPath(stem+"Expressions", key), expressions[key], WantText)
		if _, hidden := static[key]; hidden {
			c.warn(x.path, "is never used, as %ss has the same key", stem)
			continue
		}
		o.expressions, o.keys = append(o.expressions, keyedExpression{key, x}), append(o.keys, key)
	}
	if template != "" {
		c.template(&o, template)
	}
	slices.Sort(o.keys)
	return o
}

func (c *compiler) template(o *output, text string) {
	t, err := tmpl.Parse(text)
	if err != nil {
		o.templateFault = c.fail(o.templatePath, err)
	}
	if len(c.rule.all)+len(c.rule.any) == 0 {
		c.warn(o.templatePath, "never runs, as the rule has neither matchFeatures nor matchAny")
		o.templateFault = nil
		return
	}
	if err != nil {
		return
	}
	c.computes(text)
	o.template, o.keys = t, append(o.keys, t.Keys()...)
	if unstable := t.Unstable(); len(unstable) > 0 {
		c.warn(o.templatePath, "uses %s, whose result can change while the node does not", strings.Join(unstable, ", "))
	}
}

func (o *output) hasTemplate() bool { return o.template != nil || o.templateFault != nil }

func (r *Rule) hasTemplate() bool { return r.labels.hasTemplate() || r.vars.hasTemplate() }

// open reports whether the output can have keys that are not in o.keys.
func (o *output) open() bool { return o.templateFault != nil || o.template != nil && o.template.Open() }

func (o *output) could(key string) bool {
	_, listed := slices.BinarySearch(o.keys, key)
	return listed || o.templateFault != nil || o.template != nil && o.template.Could(key)
}

// rendering is a rule's labels and vars, but for their expressions.
type rendering struct {
	labels, vars map[string]string
	cause        *Cause
}

// give fills in the outputs of a rule that matches, or says why they could not be told.
func (e *evaluation) give(r *Rule, o *Outcome) *Cause {
	if cause := cmp.Or(r.fault, r.labels.templateFault, r.vars.templateFault); cause != nil {
		return cause
	}
	o.Labels, o.Vars, o.Annotations, o.Resources = r.labels.static, r.vars.static, r.annotations.static, r.resources.static
	o.Taints, o.Conditions = r.Spec.Taints, r.conditions
	if r.hasTemplate() {
		rendered := e.rendering(r)
		if rendered.cause != nil {
			return rendered.cause
		}
		o.Labels, o.Vars = rendered.labels, rendered.vars
	}
	if r.messages != nil {
		o.Conditions = slices.Clone(r.conditions)
	}
	for i, x := range r.messages {
		if x == nil {
			continue
		}
		message := e.compute(x)
		if message.cause != nil {
			return message.cause
		}
		o.Conditions[i].Message = message.value
	}
	return cmp.Or(e.addComputed(&r.labels, &o.Labels), e.addComputed(&r.annotations, &o.Annotations),
		e.addComputed(&r.resources, &o.Resources), e.addComputed(&r.vars, &o.Vars))
}

func (e *evaluation) addComputed(o *output, values *map[string]string) *Cause {
	if len(o.expressions) == 0 {
		return nil
	}
	all := make(map[string]string, len(*values)+len(o.expressions))
	maps.Copy(all, *values)
	for _, x := range o.expressions {
		result := e.compute(x.expression)
		if result.cause != nil {
			return result.cause
		}
		all[x.key] = result.value
	}
	*values = all
	return nil
}

// rendering runs the rule's templates, unless it has run them on the same input before.
func (e *evaluation) rendering(r *Rule) *rendering {
	key, complete := e.templateInputs(r)
	if rendered, ok := r.rendered.get(key); ok {
		return rendered
	}
	var runs []tmpl.Data
	for _, terms := range r.any {
		if e.matchAll(terms).yes {
			runs = append(runs, e.templateData(terms))
		}
	}
	if len(r.all) > 0 {
		runs = append(runs, e.templateData(r.all))
	}
	var err error
	rendered := &rendering{}
	if rendered.labels, err = r.labels.render(runs); err != nil {
		rendered.cause = fault(r.labels.templatePath, err)
	} else if rendered.vars, err = r.vars.render(runs); err != nil {
		rendered.cause = fault(r.vars.templatePath, err)
	}
	if complete && !errors.Is(err, tmpl.ErrTime) {
		r.rendered.put(key, rendered)
	}
	return rendered
}

// templateInputs identifies what the templates would see, if that fits in a key.
// A feature that could not be told counts as absent: were its branch not a miss anyway, no template would run.
func (e *evaluation) templateInputs(r *Rule) (key inputs, complete bool) {
	if len(r.templated) > len(key.sets) {
		return key, false
	}
	for i, name := range r.templated {
		set, _ := e.in.Features.Lookup(name)
		key.sets[i] = e.identities.of(set)
	}
	spell := func(terms []*term) {
		for _, t := range terms {
			if t.feature == Matched {
				var hits capture
				key.backrefs += fmt.Sprintf("%t%q", e.backrefs.match(t, &hits).yes, hits.elements)
			}
		}
	}
	for _, terms := range r.any {
		spell(terms)
	}
	spell(r.all)
	return key, true
}

func (e *evaluation) templateData(terms []*term) tmpl.Data {
	data := tmpl.Data{}
	for _, t := range terms {
		var hits capture
		if t.feature == Matched {
			e.backrefs.match(t, &hits)
		} else {
			set, _ := e.in.Features.Lookup(t.feature)
			t.match(set, &hits)
		}
		data.Add(t.written, hits.elements)
	}
	return data
}

func (o *output) render(runs []tmpl.Data) (map[string]string, error) {
	if o.template == nil {
		return o.static, nil
	}
	values, err := o.template.Run(runs...)
	if err != nil {
		return nil, err
	}
	maps.Copy(values, o.static)
	return values, nil
}
