package syncpolicy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/nodeplan"
)

const recordVersion = 1

// record is Earmark's own tracking annotation. Beside Cluster API's manager it is the only one that Earmark writes.
type record struct {
	Version int `json:"v"`
	// Machine is namespace/name.
	Machine string `json:"machine"`
	// Labels and Annotations map each extra key to the pattern that chose it.
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// InitialTaints has the OnInitialization taints that Earmark applied. It is nil if Earmark did not initialize the Node.
	InitialTaints []string `json:"initialTaints,omitzero"`
}

// readRecord gives an empty record for one that cannot be read. The keys that are still wanted are adopted again.
func readRecord(node *corev1.Node) record {
	var r record
	if err := json.Unmarshal([]byte(node.Annotations[v1alpha1.MachineRecordAnnotation]), &r); err != nil || r.Version != recordVersion {
		return record{}
	}
	return r
}

// patterns maps each extra key to its pattern.
func (r record) patterns() map[nodeplan.Key]string {
	patterns := map[nodeplan.Key]string{}
	for name, pattern := range r.Labels {
		patterns[label(name)] = pattern
	}
	for name, pattern := range r.Annotations {
		patterns[annotation(name)] = pattern
	}
	return patterns
}

func label(name string) nodeplan.Key { return nodeplan.Key{Kind: nodeplan.Label, Name: name} }

func annotation(name string) nodeplan.Key { return nodeplan.Key{Kind: nodeplan.Annotation, Name: name} }

// trackers names Cluster API's tracking annotation for each kind of key.
func trackers() [3]string {
	return [...]string{
		nodeplan.Label:      clusterv1.LabelsFromMachineAnnotation,
		nodeplan.Annotation: clusterv1.AnnotationsFromMachineAnnotation,
		nodeplan.Taint:      clusterv1.TaintsFromMachineAnnotation,
	}
}

// listed is what Cluster API's tracking annotations list.
func listed(node *corev1.Node) nodeplan.Ownership {
	keys := nodeplan.Ownership{}
	for kind, tracker := range trackers() {
		for name := range strings.SplitSeq(node.Annotations[tracker], ",") {
			if name != "" {
				keys[nodeplan.Key{Kind: nodeplan.Kind(kind), Name: name}] = nodeplan.Claim{}
			}
		}
	}
	return keys
}

// tracked is what the Node says that Earmark has set, before any of it is believed.
func (p *Policy) tracked(node *corev1.Node) nodeplan.Ownership {
	keys := nodeplan.Ownership{}
	if !p.Beside {
		keys = listed(node)
	}
	for key := range readRecord(node).patterns() {
		keys[key] = nodeplan.Claim{}
	}
	return keys
}

// ledger writes the tracking annotations. r has everything but the extra keys.
func (p *Policy) ledger(r record, owned nodeplan.Ownership) []nodeplan.Entry {
	r.Labels, r.Annotations = map[string]string{}, map[string]string{}
	var names [3][]string
	for _, key := range slices.SortedFunc(maps.Keys(owned), nodeplan.Key.Compare) {
		names[key.Kind] = append(names[key.Kind], key.Name)
		switch {
		case clusterAPIs(key):
		case key.Kind == nodeplan.Label:
			r.Labels[key.Name] = p.pattern(key)
		default:
			r.Annotations[key.Name] = p.pattern(key)
		}
	}
	text, _ := json.Marshal(r) // Strings always encode.
	entries := []nodeplan.Entry{{
		Name: v1alpha1.MachineRecordAnnotation, Text: string(text),
		Absent: p.Beside && len(owned) == 0 && len(r.InitialTaints) == 0,
	}}
	for kind, tracker := range trackers() {
		if !p.Beside && (nodeplan.Kind(kind) != nodeplan.Taint || p.Taints) {
			entries = append(entries, nodeplan.Entry{Name: tracker, Text: strings.Join(names[kind], ",")})
		}
	}
	return entries
}

// Origin says that a key on a Node came from a Machine.
type Origin struct {
	nodeplan.Key
	// Machine is namespace/name.
	Machine string
	// Pattern is the pattern by which Earmark chose the key. It is empty for keys that need none, and for Cluster API's.
	Pattern string
	// Why says what made the key reach the Node.
	Why string
}

// Origins tells, from a Node alone, which of its labels, annotations and taints came from a Machine. They are in order of key.
func Origins(node *corev1.Node) []Origin {
	r, origins := readRecord(node), map[nodeplan.Key]Origin{}
	machine := r.Machine
	if name := node.Annotations[clusterv1.MachineAnnotation]; name != "" {
		machine = node.Annotations[clusterv1.ClusterNamespaceAnnotation] + "/" + name
	}
	add := func(key nodeplan.Key, pattern, why string) {
		if _, present := nodeplan.Read(node, key); present && machine != "" {
			origins[key] = Origin{key, machine, pattern, why}
		}
	}
	for _, name := range identityKeys() {
		add(annotation(name), "", "identifies the Machine")
	}
	add(nodeplan.TaintKey(clusterv1.NodeOutdatedRevisionTaint), "", "the Machine is of an outdated revision")
	for _, name := range r.InitialTaints {
		add(nodeplan.Key{Kind: nodeplan.Taint, Name: name}, "", "in spec.taints, applied once")
	}
	for key := range listed(node) {
		switch {
		case key.Kind == nodeplan.Taint:
			add(key, "", "in spec.taints")
		case key == label(clusterv1.InterruptibleLabel):
			add(key, "", "the Machine's infrastructure is interruptible")
		case standard(key):
			add(key, "", "in a domain that is always synced")
		default:
			add(key, "", "chosen by a pattern of Cluster API's manager")
		}
	}
	for key, pattern := range r.patterns() {
		add(key, pattern, "matches the pattern "+pattern)
	}
	return slices.SortedFunc(maps.Values(origins), func(a, b Origin) int { return a.Compare(b.Key) })
}
