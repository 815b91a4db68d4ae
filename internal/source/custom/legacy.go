package custom

import (
	"errors"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
)

// legacyMatcher is an item of matchOn. All its keys must match, and any item of the list.
type legacyMatcher struct {
	PCIID      expressions `json:"pciId"`
	USBID      expressions `json:"usbId"`
	LoadedKMod expressions `json:"loadedKMod"`
	CPUID      expressions `json:"cpuId"`
	KConfig    expressions `json:"kConfig"`
	Nodename   *expression `json:"nodename"`
}

func legacyRule(name string, value *string, matchOn []legacyMatcher) (nfd.Rule, error) {
	if name == "" {
		return nfd.Rule{}, errors.New("a rule with matchOn needs a name, which becomes its label")
	}
	key := name
	if !strings.Contains(name, "/") {
		key = "custom-" + name
	}
	if value == nil {
		value = new("true")
	}
	r := nfd.Rule{Name: name, Labels: map[string]string{key: *value}}
	for _, m := range matchOn {
		r.MatchAny = append(r.MatchAny, nfd.MatchAnyElem{MatchFeatures: m.terms()})
	}
	return r, nil
}

func (m legacyMatcher) terms() nfd.FeatureMatcher {
	// This form saw the options y and m as "true".
	for _, x := range m.KConfig {
		if x.Op == nfd.MatchIsTrue {
			x.Op, x.Value = nfd.MatchIn, []string{"true"}
		}
		if (x.Op == nfd.MatchIn || x.Op == nfd.MatchNotIn) && slices.Contains(x.Value, "true") {
			x.Value = append(x.Value, "y", "m")
		}
	}
	var nodename expressions
	if m.Nodename != nil {
		if m.Nodename.Op == nfd.MatchIn {
			m.Nodename.Op = nfd.MatchInRegexp
		}
		nodename = expressions{"nodename": (*nfd.MatchExpression)(m.Nodename)}
	}
	return matcher(slices.DeleteFunc([]term{
		{Feature: "pci.device", MatchExpressions: m.PCIID},
		{Feature: "usb.device", MatchExpressions: m.USBID},
		{Feature: "kernel.loadedmodule", MatchExpressions: m.LoadedKMod},
		{Feature: "cpu.cpuid", MatchExpressions: m.CPUID},
		{Feature: "kernel.config", MatchExpressions: m.KConfig},
		{Feature: "system.name", MatchExpressions: nodename},
	}, func(t term) bool { return t.MatchExpressions == nil }))
}
