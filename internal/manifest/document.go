package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdapi "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

const nodeFeature = "NodeFeature"

type header struct{ apiVersion, kind string }

// object is a document with its spec still to be decoded.
type object struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            yamlfile.Value    `json:"spec"`
	Status          yamlfile.Value    `json:"status"`
}

// Text returns the scalar at a path below v, or "".
func Text(v yamlfile.Value, path string) string {
	if found, ok := v.Find(path); ok {
		return found.Text()
	}
	return ""
}

func (f *Files) note(findings ...Finding) { f.Findings = append(f.Findings, findings...) }

// document reads one object. The items of a typed list take their header from it.
func (f *Files) document(doc yamlfile.Value, implied header) {
	h := header{cmp.Or(Text(doc, "apiVersion"), implied.apiVersion), cmp.Or(Text(doc, "kind"), implied.kind)}
	items, hasItems := doc.Find("items")
	itemKind, isList := strings.CutSuffix(h.kind, "List")
	kinds := []string{string(rule.NodeFeatureRule), string(rule.NodeRule), string(rule.NodeFeatureGroup), nodeFeature}
	_, hasSpec := doc.Find("spec")
	group, _, _ := strings.Cut(h.apiVersion, "/")
	ours := group == v1alpha1.Group || group == nfd.SchemeGroupVersion.Group
	switch {
	case isList && hasItems:
		var list []yamlfile.Value
		f.note(Decode(items, &list)...)
		for _, item := range list {
			f.document(item, header{h.apiVersion, itemKind})
		}
	case slices.Contains(kinds, h.kind):
		f.object(doc, h)
	case h.kind == "" && isDump(doc):
		f.dump(doc)
	case h.kind == "" && (hasSpec || h.apiVersion != ""):
		f.note(At(doc, "kind", "is missing"))
	case ours && h.kind != "FeatureSet" && h.kind != "NodeFeatureDiscovery":
		f.note(At(doc, "kind", "unknown kind %q; did you mean %s?", h.kind, cmp.Or(yamlfile.Nearest(h.kind, kinds), strings.Join(kinds, " or "))))
	default:
		f.Others = append(f.Others, doc)
	}
}

func (f *Files) object(doc yamlfile.Value, h header) {
	var o object
	f.note(Decode(doc, &o)...)
	f.checkVersion(doc, h)
	if o.Metadata.Name == "" {
		f.note(At(doc, "metadata.name", "is missing"))
	}
	if h.kind == nodeFeature {
		f.nodeFeature(doc, o)
		return
	}
	r := Rules{Annotations: o.Metadata.Annotations, Document: doc}
	list := "spec.rules"
	switch rule.Kind(h.kind) {
	case rule.NodeFeatureRule:
		var spec nfd.NodeFeatureRuleSpec
		f.note(hintNodeRule(Decode(o.Spec, &spec), o.Spec)...)
		r.Source = rule.FromFeatureRule(o.Metadata.Name, spec)
	case rule.NodeFeatureGroup:
		var spec nfd.NodeFeatureGroupSpec
		f.note(Decode(o.Spec, &spec)...)
		r.Source, r.Namespace, list = rule.FromGroup(o.Metadata.Name, spec), o.Metadata.Namespace, "spec.featureGroupRules"
	default:
		r.Source = rule.Source{Kind: rule.NodeRule, Name: o.Metadata.Name}
		f.note(Decode(o.Spec, &r.Spec)...)
	}
	if rules, ok := doc.Find(list); !ok || rules.Kind() == yamlfile.Null {
		f.note(At(doc, list, "is missing"))
	} else {
		f.dropEmptyValues(rules, r.Spec.Rules)
	}
	f.checkScalars(o.Spec)
	if i, taken := f.latest[r.identity()]; taken {
		earlier := f.Rules[i].Document
		f.note(At(doc, "metadata.name", "applying this replaces the %s of the same name at %s:%d", r.Kind, earlier.File, earlier.Line).AsWarning())
	}
	f.latest[r.identity()], f.Rules = len(f.Rules), append(f.Rules, r)
}

// hintNodeRule explains the unknown keys that a NodeRule would take.
func hintNodeRule(findings []Finding, spec yamlfile.Value) []Finding {
	if len(findings) == 0 {
		return nil
	}
	wrongAnyway := map[yamlfile.Position]bool{}
	for _, finding := range Decode(spec, &v1alpha1.NodeRuleSpec{}) {
		wrongAnyway[finding.Position] = true
	}
	for i, finding := range findings {
		if !wrongAnyway[finding.Position] {
			findings[i].Message = "only a NodeRule (" + v1alpha1.Group + "/v1alpha1) has this field"
		}
	}
	return findings
}

func (f *Files) checkVersion(doc yamlfile.Value, h header) {
	want := nfd.SchemeGroupVersion.String()
	if h.kind == string(rule.NodeRule) {
		want = v1alpha1.Group + "/v1alpha1"
	}
	switch {
	case h.apiVersion == want:
	case h.kind != string(rule.NodeRule) && (h.apiVersion == "nfd.openshift.io/v1alpha1" || h.apiVersion == "nfd.kubernetes.io/v1alpha1"):
		f.note(At(doc, "apiVersion", "read as %s; change it to that before applying, as the controller watches no other group", want).AsWarning())
	default:
		f.note(At(doc, "apiVersion", "a %s has %s, not %q", h.kind, want, h.apiVersion))
	}
}

func (f *Files) nodeFeature(doc yamlfile.Value, o object) {
	features := Features{
		Node: o.Metadata.Labels[nfd.NodeFeatureObjNodeNameLabel], Object: nfdapi.NodeFeature{ObjectMeta: o.Metadata}, Position: doc.Position,
	}
	if labels, ok := o.Spec.Find("labels"); ok {
		features.Labels = labels
	}
	f.note(Decode(o.Spec, &features.Object.Spec)...)
	if features.Node == "" {
		features.Node = o.Metadata.Name
		f.note(At(doc, "metadata.labels", "has no %s, so the controller would ignore this object", nfd.NodeFeatureObjNodeNameLabel).AsWarning())
	}
	f.Features = append(f.Features, features)
}

func isDump(doc yamlfile.Value) bool {
	return slices.ContainsFunc(doc.Fields(), func(f yamlfile.Field) bool {
		return f.Key == "flags" || f.Key == "attributes" || f.Key == "instances"
	})
}

func (f *Files) dump(doc yamlfile.Value) {
	d := Features{Position: doc.Position}
	f.note(Decode(doc, &d.Object.Spec.Features)...)
	d.Node = cmp.Or(d.Object.Spec.Features.Attributes["system.name"].Elements["nodename"],
		strings.TrimSuffix(filepath.Base(doc.File), filepath.Ext(doc.File)))
	d.Object.Name, d.Object.Labels = d.Node, map[string]string{nfd.NodeFeatureObjNodeNameLabel: d.Node}
	f.Features = append(f.Features, d)
}
