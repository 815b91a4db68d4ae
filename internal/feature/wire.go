package feature

import (
	"maps"
	"slices"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
)

// FromNFD reads the form used in a NodeFeature's spec.features and in feature dumps.
func FromNFD(f nfd.Features) Map {
	m := Map{}
	for name, s := range f.Flags {
		m.Add(name, Flags(slices.Collect(maps.Keys(s.Elements))...))
	}
	for name, s := range f.Attributes {
		m.Add(name, Attributes(s.Elements))
	}
	for name, s := range f.Instances {
		m.Add(name, fromInstances(s))
	}
	return m
}

func fromInstances(s nfd.InstanceFeatureSet) *Set {
	devices := make([]map[string]string, len(s.Elements))
	for i, e := range s.Elements {
		devices[i] = e.Attributes
	}
	return Instances(devices...)
}

// NFD returns the form that FromNFD reads. Nothing in it is nil, as NFD's CRD refuses null elements.
func (m Map) NFD() nfd.Features {
	f := *nfd.NewFeatures()
	for name, s := range m {
		if s.Is(KindFlags) {
			f.Flags[name] = nfd.NewFlagFeatures(slices.Collect(s.Flags())...)
		}
		if s.Is(KindAttributes) {
			f.Attributes[name] = nfd.AttributeFeatureSet{Elements: s.attributes.Map()}
		}
		if s.Is(KindInstances) {
			devices := make([]nfd.InstanceFeature, len(s.instances))
			for i, d := range s.instances {
				devices[i].Attributes = d.Map()
			}
			f.Instances[name] = nfd.InstanceFeatureSet{Elements: devices}
		}
	}
	return f
}
