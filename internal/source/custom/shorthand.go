package custom

import (
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/yamlfile"
)

type term struct {
	Feature          string      `json:"feature"`
	MatchExpressions expressions `json:"matchExpressions"`
	MatchName        *expression `json:"matchName"`
}

func matcher(terms []term) nfd.FeatureMatcher {
	var out nfd.FeatureMatcher
	for _, t := range terms {
		converted := nfd.FeatureMatcherTerm{Feature: t.Feature, MatchName: (*nfd.MatchExpression)(t.MatchName)}
		if t.MatchExpressions != nil {
			converted.MatchExpressions = new(nfd.MatchExpressionSet(t.MatchExpressions))
		}
		out = append(out, converted)
	}
	return out
}

// expressions is a mapping of expressions, in which null means Exists, or a list of "key" and "key=value".
type expressions nfd.MatchExpressionSet

func (e *expressions) DecodeYAML(d *yamlfile.Decoder, v yamlfile.Value) {
	*e = expressions{}
	if v.Kind() == yamlfile.Mapping {
		for _, f := range d.Fields(v) {
			x := expression{Op: nfd.MatchExists}
			d.Decode(f.Value, &x)
			(*e)[f.Key] = (*nfd.MatchExpression)(&x)
		}
		return
	}
	var items []string
	d.Decode(v, &items)
	for i, item := range items {
		key, value, hasValue := strings.Cut(item, "=")
		if _, repeated := (*e)[key]; repeated {
			d.Failf(v.Items()[i], "%q is in the list twice; to allow several values, write %[1]s: [a, b]", key)
		}
		if (*e)[key] = (&nfd.MatchExpression{Op: nfd.MatchExists}); hasValue {
			(*e)[key] = &nfd.MatchExpression{Op: nfd.MatchIn, Value: []string{value}}
		}
	}
}

// expression is {op, value, type}, or the values alone for In.
type expression nfd.MatchExpression

func (e *expression) DecodeYAML(d *yamlfile.Decoder, v yamlfile.Value) {
	var full struct {
		Op    nfd.MatchOp   `json:"op"`
		Value values        `json:"value"`
		Type  nfd.ValueType `json:"type"`
	}
	if v.Kind() == yamlfile.Mapping {
		d.Decode(v, &full)
	} else {
		full.Op = nfd.MatchIn
		d.Decode(v, &full.Value)
	}
	*e = expression{Op: full.Op, Value: nfd.MatchValue(full.Value), Type: full.Type}
}

// values is a list, or one value.
type values []string

func (l *values) DecodeYAML(d *yamlfile.Decoder, v yamlfile.Value) {
	if v.Kind() == yamlfile.Scalar {
		*l = values{v.Text()}
	} else {
		d.Decode(v, (*[]string)(l))
	}
}
