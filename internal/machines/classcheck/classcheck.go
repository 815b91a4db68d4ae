// Package classcheck decides which MachineHealthChecks a Cluster with a managed topology should have.
package classcheck

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
)

const checksDiscarded = "ChecksDiscarded"

// ControlPlane is what is known of the object that a Cluster's spec.controlPlaneRef names.
type ControlPlane struct {
	// Unknown says why nobody can tell, if so. The control plane's check then stays as it is.
	Unknown string
	// Owned is set if the object exists and carries the topology's label.
	Owned bool
}

// Input is one Cluster as it is now. Decide changes none of it.
type Input struct {
	Cluster *clusterv1.Cluster
	// Class is nil if it does not exist.
	Class        *clusterv1.ClusterClass
	ControlPlane ControlPlane
	Deployments  []*clusterv1.MachineDeployment
	// Checks has every check in the Cluster's namespace, because any of them may hold a name that is needed.
	Checks []*clusterv1.MachineHealthCheck
}

// Update is a check as it is, and as it should be.
type Update struct {
	From, To *clusterv1.MachineHealthCheck
}

// Plan is what should be written, and what people should be told.
type Plan struct {
	Create   []*clusterv1.MachineHealthCheck
	Update   []Update
	Delete   []*clusterv1.MachineHealthCheck
	Problems []capi.Notice
}

type planner struct {
	Input
	Plan
	wanted map[string]clusterv1.MachineHealthCheckSpec
	// held names the checks whose definition is in doubt.
	held map[string]bool
}

// Decide compares the checks that the class and the Cluster define with those that exist.
func Decide(in Input) Plan {
	cluster := in.Cluster
	if cluster.DeletionTimestamp != nil || capi.PausedBy(cluster, cluster) != "" {
		return Plan{}
	}
	p := &planner{Input: in, wanted: map[string]clusterv1.MachineHealthCheckSpec{}, held: map[string]bool{}}
	if cluster.Spec.Topology.IsDefined() {
		if in.Class == nil {
			p.report("ClassNotFound", "spec.topology.classRef: there is no ClusterClass %s", cluster.GetClassKey())
			return p.Plan
		}
		if c := capi.Get(in.Class, clusterv1.ClusterClassVariablesReadyCondition); c != nil && c.Status == metav1.ConditionFalse {
			p.report("ClassNotReady", "ClusterClass %s has %s=False", cluster.GetClassKey(), c.Type)
			return p.Plan
		}
		p.controlPlane()
		p.deployments()
	}
	p.compare()
	return p.Plan
}

func (p *planner) report(reason, format string, args ...any) {
	p.Problems = append(p.Problems, capi.Noticef(reason, format, args...))
}

func (p *planner) controlPlane() {
	const path = "spec.topology.controlPlane"
	name, class := p.Cluster.Spec.ControlPlaneRef.Name, &p.Class.Spec.ControlPlane
	own := &p.Cluster.Spec.Topology.ControlPlane.HealthCheck
	spec, enabled := p.choose(path, name, own.Enabled,
		definition(clusterv1.MachineHealthCheckChecks(own.Checks), clusterv1.MachineHealthCheckRemediationTriggerIf(own.Remediation.TriggerIf),
			own.Remediation.TemplateRef, own.IsDefined()),
		definition(clusterv1.MachineHealthCheckChecks(class.HealthCheck.Checks), clusterv1.MachineHealthCheckRemediationTriggerIf(class.HealthCheck.Remediation.TriggerIf),
			class.HealthCheck.Remediation.TemplateRef, class.HealthCheck.IsDefined()))
	switch {
	case !enabled:
	case reflect.ValueOf(class.MachineInfrastructure).IsZero():
		p.report("InvalidTopology", "%s: has a health check, but the class sets no controlPlane.machineInfrastructure", path)
	case p.ControlPlane.Unknown != "":
		p.held[name] = true
		p.report("ParentUnknown", "spec.controlPlaneRef: %s", p.ControlPlane.Unknown)
	case !p.ControlPlane.Owned:
		p.report("ParentNotFound", "spec.controlPlaneRef: names no object with the label %s", clusterv1.ClusterTopologyOwnedLabel)
	default:
		p.want(name, spec, clusterv1.MachineControlPlaneLabel, "")
	}
}

func (p *planner) deployments() {
	const nameLabel = clusterv1.ClusterTopologyMachineDeploymentNameLabel
	parents := map[string][]string{}
	for _, md := range slices.SortedFunc(slices.Values(p.Deployments), func(a, b *clusterv1.MachineDeployment) int { return cmp.Compare(a.Name, b.Name) }) {
		if !p.owns(md) || md.DeletionTimestamp != nil {
			continue
		}
		if md.Labels[nameLabel] == "" {
			p.held[md.Name] = true
			p.report("InvalidTopology", "MachineDeployment %s lacks the label %s", md.Name, nameLabel)
			continue
		}
		parents[md.Labels[nameLabel]] = append(parents[md.Labels[nameLabel]], md.Name)
	}

	classes := p.Class.Spec.Workers.MachineDeployments
	for _, entry := range p.Cluster.Spec.Topology.Workers.MachineDeployments {
		path, names := "spec.topology.workers.machineDeployments["+entry.Name+"]", parents[entry.Name]
		i := slices.IndexFunc(classes, func(c clusterv1.MachineDeploymentClass) bool { return c.Class == entry.Class })
		if i >= 0 && len(names) <= 1 {
			p.deployment(path, cmp.Or(names...), &entry, &classes[i].HealthCheck)
			continue
		}
		for _, name := range names {
			p.held[name] = true
		}
		if i < 0 {
			p.report("InvalidTopology", "%s.class: the ClusterClass has no class %q", path, entry.Class)
		} else {
			p.report("InvalidTopology", "%s: MachineDeployments %v all claim this entry", path, names)
		}
	}
}

func (p *planner) deployment(path, name string, entry *clusterv1.MachineDeploymentTopology, class *clusterv1.MachineDeploymentClassHealthCheck) {
	own := &entry.HealthCheck
	override := definition(clusterv1.MachineHealthCheckChecks(own.Checks), clusterv1.MachineHealthCheckRemediationTriggerIf(own.Remediation.TriggerIf),
		own.Remediation.TemplateRef, own.IsDefined())
	inherited := definition(clusterv1.MachineHealthCheckChecks(class.Checks), clusterv1.MachineHealthCheckRemediationTriggerIf(class.Remediation.TriggerIf),
		class.Remediation.TemplateRef, class.IsDefined())
	spec, enabled := p.choose(path, name, own.Enabled, override, inherited)
	if !enabled {
		return
	}
	if override != nil && reflect.ValueOf(*override).IsZero() && !reflect.ValueOf(class.Checks).IsZero() {
		p.report(checksDiscarded, "%s.healthCheck: sets only maxInFlight, which discards all of the class's checks", path)
	}
	if name == "" {
		p.report("ParentNotFound", "%s: has no MachineDeployment", path)
		return
	}
	p.want(name, spec, clusterv1.ClusterTopologyMachineDeploymentNameLabel, entry.Name)
}

// definition is one side's healthCheck block, or nil if it defines nothing.
func definition(checks clusterv1.MachineHealthCheckChecks, trigger clusterv1.MachineHealthCheckRemediationTriggerIf,
	template clusterv1.MachineHealthCheckRemediationTemplateReference, defined bool,
) *clusterv1.MachineHealthCheckSpec {
	if !defined {
		return nil
	}
	return &clusterv1.MachineHealthCheckSpec{Checks: checks, Remediation: clusterv1.MachineHealthCheckRemediation{TriggerIf: trigger, TemplateRef: template}}
}

// choose picks the block in force. The Cluster's replaces the class's whole.
func (p *planner) choose(path, name string, enabled *bool, own, class *clusterv1.MachineHealthCheckSpec) (*clusterv1.MachineHealthCheckSpec, bool) {
	spec := cmp.Or(own, class)
	if spec == nil && ptr.Deref(enabled, false) {
		p.held[name] = true
		p.report("InvalidTopology", "%s.healthCheck.enabled: is true, but neither the Cluster nor its class defines a check", path)
	}
	return spec, spec != nil && ptr.Deref(enabled, true)
}

func (p *planner) want(name string, spec *clusterv1.MachineHealthCheckSpec, label, value string) {
	if _, taken := p.wanted[name]; taken {
		p.report("NameTaken", "The control plane and a MachineDeployment are both named %s, so only the control plane has a check", name)
		return
	}
	spec = spec.DeepCopy()
	spec.ClusterName = p.Cluster.Name
	spec.Selector.MatchLabels = map[string]string{clusterv1.ClusterTopologyOwnedLabel: "", label: value}
	spec.Checks.NodeStartupTimeoutSeconds = cmp.Or(spec.Checks.NodeStartupTimeoutSeconds, new(clusterv1.DefaultNodeStartupTimeoutSeconds))
	p.wanted[name] = *spec
}

// owns reports whether the object is part of this Cluster's topology.
func (p *planner) owns(obj metav1.Object) bool {
	_, owned := obj.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]
	return owned && obj.GetLabels()[clusterv1.ClusterNameLabel] == p.Cluster.Name
}

func (p *planner) compare() {
	existing := map[string]*clusterv1.MachineHealthCheck{}
	for _, check := range p.Checks {
		existing[check.Name] = check
		if _, wanted := p.wanted[check.Name]; p.owns(check) && !wanted && !p.held[check.Name] && check.DeletionTimestamp == nil {
			p.Delete = append(p.Delete, check)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.wanted)) {
		switch check := existing[name]; {
		case check == nil:
			p.Create = append(p.Create, p.fill(&clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: p.Cluster.Namespace, Name: name}}))
		case !p.owns(check):
			p.report("NameTaken", "MachineHealthCheck %s is not part of this topology, so it is left alone and the topology's is not created", name)
		default:
			if to := p.fill(check.DeepCopy()); !equality.Semantic.DeepEqual(check, to) {
				p.Update = append(p.Update, Update{check, to})
			}
		}
	}
}

// fill sets what the topology decides. The only owner is the Cluster, never the parent, so a check whose parent is
// gone has to be deleted explicitly.
func (p *planner) fill(check *clusterv1.MachineHealthCheck) *clusterv1.MachineHealthCheck {
	metav1.SetMetaDataLabel(&check.ObjectMeta, clusterv1.ClusterTopologyOwnedLabel, "")
	metav1.SetMetaDataLabel(&check.ObjectMeta, clusterv1.ClusterNameLabel, p.Cluster.Name)
	check.OwnerReferences = []metav1.OwnerReference{capi.OwnerReference(clusterv1.ClusterKind, p.Cluster)}
	check.Spec = p.wanted[check.Name]
	return check
}

// Hazards is what is worth saying of a topology whose checks are kept by Cluster API's manager, which reports the
// other problems itself.
func Hazards(in Input) []capi.Notice {
	return slices.DeleteFunc(Decide(in).Problems, func(n capi.Notice) bool { return n.Reason != checksDiscarded })
}
