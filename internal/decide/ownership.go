package decide

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// restrictedLabels is the domain that Kubernetes keeps a kubelet from changing.
const restrictedLabels = "node-restriction.kubernetes.io/"

// otherInstances returns the keys that other instances of the controller own on a Node.
func (d *Decider) otherInstances(node *corev1.Node) nodeplan.Ownership {
	var owned nodeplan.Ownership
	for _, instance := range ledger.Instances(node.Annotations) {
		if instance == d.policy.Instance {
			continue
		}
		theirs, _ := ledger.NamesFor(instance).Read(node.Annotations) // A record that cannot be read is its writer's affair.
		for key, claim := range theirs.Owned {
			owned = with(owned, key, claim)
		}
	}
	return owned
}

// releasable is the ledger's ownership, less what the controller could never have written.
// A kubelet can edit its Node's annotations, and must not get other keys removed or set that way.
func (p *pass) releasable() nodeplan.Ownership {
	owned := maps.Clone(p.before.Owned)
	for key, claim := range owned {
		restricted := key.Kind == nodeplan.Label && strings.Contains(key.Name, restrictedLabels)
		switch {
		case policy.Reserved(key) != nil, restricted && p.policy.Allows(key) != nil:
			delete(owned, key)
		case claim.Displaced != nil && (restricted || !restorable(p.policy, key, *claim.Displaced)):
			owned[key] = nodeplan.Claim{}
		}
	}
	return owned
}

func restorable(p *policy.Policy, key nodeplan.Key, value nodeplan.Value) bool {
	if key.Kind == nodeplan.Annotation {
		return true
	}
	kubernetes := key.Kind == nodeplan.Label && strings.Contains(key.Name, "kubernetes.io/")
	return policy.CheckValue(key, value.Text) == nil && (!kubernetes || p.Allows(key) == nil)
}

// letGoOfShared leaves a key that is no longer wanted to the other instance that owns it too.
func (p *pass) letGoOfShared() {
	d := &p.out.Desired
	for key := range p.others {
		if !slices.Contains(d.Keep, key) && !slices.ContainsFunc(d.Wants, func(w nodeplan.Want) bool { return w.Key == key }) {
			delete(d.Owned, key)
		}
	}
}

// Prune is the desired state that takes all of this instance's keys and annotations off a Node.
func (d *Decider) Prune(node *corev1.Node) (nodeplan.Desired, error) {
	before, err := d.names.Read(node.Annotations)
	if err != nil {
		return nodeplan.Desired{}, err
	}
	p := &pass{Decider: d, before: before, others: d.otherInstances(node)}
	p.out.Desired.Owned = p.releasable()
	p.letGoOfShared()
	desired := p.out.Desired
	desired.Ledger = func(left nodeplan.Ownership) []nodeplan.Entry {
		return d.names.Entries(ledger.Ledger{Owned: left, Sources: before.Sources}, nil, "")
	}
	domain, _, _ := strings.Cut(d.names.Tracking[nodeplan.Label], "/")
	for name := range node.Annotations {
		if strings.HasPrefix(name, domain+"/") && !slices.ContainsFunc(desired.Ledger(nil), func(e nodeplan.Entry) bool { return e.Name == name }) {
			desired.Drop = append(desired.Drop, nodeplan.Key{Kind: nodeplan.Annotation, Name: name})
		}
	}
	return desired, nil
}
