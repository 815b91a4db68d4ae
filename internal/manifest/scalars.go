package manifest

import (
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/yamlfile"
)

// checkScalars finds the values that kubectl would not send as text, which every value in a rule must be.
func (f *Files) checkScalars(v yamlfile.Value) {
	for _, item := range v.Items() {
		if item.Kind() == yamlfile.Null {
			f.note(At(item, "", "is an empty list entry, which the API server refuses"))
		}
		f.checkScalars(item)
	}
	for _, field := range v.Fields() {
		f.checkScalars(field.Value)
	}
	if v.Kind() != yamlfile.Scalar || v.Quoted() {
		return
	}
	var sent any
	if yaml.Unmarshal([]byte(v.Text()), &sent) != nil {
		return
	}
	kind := "number"
	switch sent.(type) {
	case bool:
		kind = "boolean"
	case float64:
	default:
		return
	}
	f.note(At(v, "", "without quotes kubectl reads %s as the %s %v, which the API server refuses; write %[1]q", v.Text(), kind, sent).AsWarning())
}

// dropEmptyValues leaves out a key that has no value, as the API server does.
func (f *Files) dropEmptyValues(list yamlfile.Value, rules []v1alpha1.Rule) {
	for i, item := range list.Items() {
		r := rules[i]
		outputs := map[string]map[string]string{
			"labels": r.Labels, "annotations": r.Annotations, "vars": r.Vars, "extendedResources": r.ExtendedResources,
		}
		for _, output := range item.Fields() {
			for _, entry := range output.Value.Fields() {
				if values := outputs[output.Key]; values != nil && entry.Value.Kind() == yamlfile.Null {
					delete(values, entry.Key)
					f.note(At(entry.Value, "", `has no value, so the API server drops it; write "" for an empty one`).AsWarning())
				}
			}
		}
	}
}
