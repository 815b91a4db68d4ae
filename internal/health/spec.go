package health

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
)

const shortestStartupTimeout = 30

var (
	rangeFormat   = regexp.MustCompile(`^\[([0-9]{1,9})-([0-9]{1,9})\]$`)
	percentFormat = regexp.MustCompile(`^[0-9]{1,9}%$`)
)

// spec is a check's settings once they are known to be valid.
type spec struct {
	selector   labels.Selector
	least      int
	most       intstr.IntOrString
	reportOnly bool
	atLeastOne bool
	budget     budget
}

// parse applies the rules of Cluster API's webhook, which may not be there to apply them, and reads Earmark's options.
// The selector is set whenever it is valid, whatever else is not.
func parse(check *clusterv1.MachineHealthCheck, cluster *clusterv1.Cluster) (spec, error) {
	var s spec
	options := map[string]string{}
	maps.Copy(options, cluster.Annotations)
	maps.Copy(options, check.Annotations)

	errs := make([]error, 6)
	s.selector, errs[0] = parseSelector(&check.Spec)
	s.least, s.most, errs[1] = parseTrigger(check.Spec.Remediation.TriggerIf)
	s.reportOnly, errs[2] = capi.Switch(options, v1alpha1.ReportOnlyAnnotation)
	s.atLeastOne, errs[3] = capi.Switch(options, v1alpha1.AtLeastOneAnnotation)
	s.budget, errs[4] = parseBudget(options)
	_, errs[5] = capi.Switch(check.Annotations, v1alpha1.HandOverAnnotation)
	// A misspelt report-only or budget would cost Machines.
	errs = append(errs, capi.CheckAnnotations(check.Annotations))

	if t := ptr.Deref(check.Spec.Checks.NodeStartupTimeoutSeconds, 0); t != 0 && t < shortestStartupTimeout {
		errs = append(errs, fmt.Errorf("spec.checks.nodeStartupTimeoutSeconds: must be 0 or at least %d, not %d", shortestStartupTimeout, t))
	}
	if ref := check.Spec.Remediation.TemplateRef; ref.IsDefined() && !strings.HasSuffix(ref.Kind, clusterv1.TemplateSuffix) {
		errs = append(errs, fmt.Errorf("spec.remediation.templateRef.kind: %q does not end in %s", ref.Kind, clusterv1.TemplateSuffix))
	}
	for _, ref := range check.OwnerReferences {
		if capi.RefersTo(&ref, clusterv1.ClusterKind) && ref.Name != cluster.Name {
			errs = append(errs, fmt.Errorf("spec.clusterName: cannot change, and the check belongs to Cluster %s; create a new check", ref.Name))
		}
	}
	return s, errors.Join(errs...)
}

func parseSelector(s *clusterv1.MachineHealthCheckSpec) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(&s.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	if selector.Empty() {
		return nil, errors.New("spec.selector: must not be empty")
	}
	if name, ok := s.Selector.MatchLabels[clusterv1.ClusterNameLabel]; ok && name != s.ClusterName {
		return nil, fmt.Errorf("spec.selector: names cluster %q, but spec.clusterName is %q", name, s.ClusterName)
	}
	return selector, nil
}

func parseTrigger(t clusterv1.MachineHealthCheckRemediationTriggerIf) (least int, most intstr.IntOrString, err error) {
	const path = "spec.remediation.triggerIf."
	most = ptr.Deref(t.UnhealthyLessThanOrEqualTo, intstr.FromString("100%"))
	if most.IntVal < 0 || most.Type == intstr.String && !percentFormat.MatchString(most.StrVal) {
		return 0, most, fmt.Errorf(path+"unhealthyLessThanOrEqualTo: %q is neither a count, without quotes, nor a percentage", most.String())
	}
	if t.UnhealthyInRange == "" {
		return 0, most, nil
	}
	if bounds := rangeFormat.FindStringSubmatch(t.UnhealthyInRange); bounds != nil {
		least, _ = strconv.Atoi(bounds[1])
		if most = intstr.Parse(bounds[2]); least <= most.IntValue() {
			return least, most, nil
		}
	}
	return 0, most, fmt.Errorf(path+"unhealthyInRange: %q is not [a-b] with a at most b", t.UnhealthyInRange)
}

// limit is how many of the targets may be other than healthy while remediation goes on.
func (s *spec) limit(targets int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(&s.most, targets, false) // parseTrigger has checked the format.
	if s.atLeastOne && s.roundsToNothing(targets) {
		return 1
	}
	return limit
}

func (s *spec) roundsToNothing(targets int) bool {
	down, _ := intstr.GetScaledValueFromIntOrPercent(&s.most, targets, false)
	up, _ := intstr.GetScaledValueFromIntOrPercent(&s.most, targets, true)
	return down == 0 && up > 0
}

// selects reports whether the Machine is the check's, even if an annotation exempts it.
func (s *spec) selects(m *clusterv1.Machine) bool {
	if s.selector == nil {
		return false
	}
	name, labelled := m.Labels[clusterv1.ClusterNameLabel]
	if !labelled {
		// Cluster API's webhook would have added the label.
		return s.selector.Matches(labels.Merge(m.Labels, labels.Set{clusterv1.ClusterNameLabel: m.Spec.ClusterName}))
	}
	return name == m.Spec.ClusterName && s.selector.Matches(labels.Set(m.Labels))
}

func exempt(m *clusterv1.Machine) bool {
	return capi.Annotated(m, clusterv1.PausedAnnotation) || capi.Annotated(m, clusterv1.MachineSkipRemediationAnnotation)
}
