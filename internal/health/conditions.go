package health

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
)

const (
	verdictCondition  = clusterv1.MachineHealthCheckSucceededCondition
	ownerCondition    = clusterv1.MachineOwnerRemediatedCondition
	externalCondition = clusterv1.MachineExternallyRemediatedCondition
)

// A condition's message ends in a signature. Whose mark it is, and what was asked for, are then recorded in the same
// write as the mark itself.
var signature = regexp.MustCompile(`\(Earmark, MachineHealthCheck ([^ ,()]+)(?:, ([^ ,()]+) ([^ ,()]+))?\)$`)

func sign(n capi.Notice, check *clusterv1.MachineHealthCheck) capi.Notice {
	request := ""
	if ref := check.Spec.Remediation.TemplateRef; ref.IsDefined() {
		request = ", " + ref.APIVersion + " " + RequestKind(ref).Kind
	}
	n.Message += " (Earmark, MachineHealthCheck " + check.Name + request + ")"
	return n
}

// signed returns the check that set a False condition, if Earmark ran it, and the kind of request that it makes.
func signed(m *clusterv1.Machine, kind string) (check string, request schema.GroupVersionKind) {
	if isFalse(m, kind) {
		if match := signature.FindStringSubmatch(capi.Get(m, kind).Message); match != nil {
			return match[1], schema.FromAPIVersionAndKind(match[2], match[3])
		}
	}
	return "", request
}

// RequestKind is the kind of the remediation requests that a template makes.
func RequestKind(ref clusterv1.MachineHealthCheckRemediationTemplateReference) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, strings.TrimSuffix(ref.Kind, clusterv1.TemplateSuffix))
}

func isFalse(obj capi.Object, kind string) bool {
	c := capi.Get(obj, kind)
	return c != nil && c.Status == metav1.ConditionFalse
}

// mirrored is an object that repeats some conditions for clients of v1beta1.
//
//nolint:staticcheck // Deprecated, and still read.
type mirrored interface {
	capi.Object
	GetV1Beta1Conditions() clusterv1.Conditions
	SetV1Beta1Conditions(clusterv1.Conditions)
}

// set sets a condition in both of its forms.
//
//nolint:staticcheck // Deprecated, and still read.
func set(obj mirrored, kind string, status metav1.ConditionStatus, n capi.Notice, now time.Time) {
	capi.Set(obj, kind, status, n, now)
	old := clusterv1.Condition{
		Type: clusterv1.ConditionType(kind), Status: corev1.ConditionStatus(status), LastTransitionTime: capi.Get(obj, kind).LastTransitionTime,
	}
	if status != metav1.ConditionTrue {
		old.Reason, old.Message = v1beta1Reason(n.Reason), n.Message
	}
	if status == metav1.ConditionFalse {
		old.Severity = clusterv1.ConditionSeverityWarning
	}
	conditions := obj.GetV1Beta1Conditions()
	if i := slices.IndexFunc(conditions, func(c clusterv1.Condition) bool { return c.Type == old.Type }); i >= 0 {
		conditions[i] = old
		return
	}
	obj.SetV1Beta1Conditions(append(conditions, old))
}

// remove removes a condition in both of its forms.
//
//nolint:staticcheck // Deprecated, and still read.
func remove(obj mirrored, kind string) {
	capi.Remove(obj, kind)
	if conditions := obj.GetV1Beta1Conditions(); len(conditions) > 0 {
		obj.SetV1Beta1Conditions(slices.DeleteFunc(conditions, func(c clusterv1.Condition) bool { return string(c.Type) == kind }))
	}
}

func v1beta1Reason(reason string) string {
	switch reason {
	case clusterv1.MachineHealthCheckNodeDeletedReason:
		return clusterv1.NodeNotFoundV1Beta1Reason
	case clusterv1.MachineHealthCheckHasRemediateAnnotationReason:
		return clusterv1.HasRemediateMachineAnnotationV1Beta1Reason
	}
	return reason
}
