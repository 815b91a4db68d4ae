package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
)

// NewRequest makes the Machine's remediation request from the check's template.
func (p *MachinePlan) NewRequest(template *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref := p.Check.Spec.Remediation.TemplateRef
	body, found, err := unstructured.NestedMap(template.Object, "spec", "template")
	if err != nil || !found {
		return nil, fmt.Errorf("%s %s: spec.template is missing, or is not an object", ref.Kind, ref.Name)
	}
	given := unstructured.Unstructured{Object: body}
	meta := metav1.ObjectMeta{Labels: given.GetLabels(), Annotations: given.GetAnnotations()}
	metav1.SetMetaDataLabel(&meta, clusterv1.ClusterNameLabel, p.Machine.Spec.ClusterName)
	metav1.SetMetaDataAnnotation(&meta, clusterv1.TemplateClonedFromNameAnnotation, ref.Name)
	metav1.SetMetaDataAnnotation(&meta, clusterv1.TemplateClonedFromGroupKindAnnotation, ref.GroupVersionKind().GroupKind().String())

	delete(body, "metadata")
	request := &unstructured.Unstructured{Object: body}
	request.SetGroupVersionKind(RequestKind(ref))
	request.SetNamespace(p.Machine.Namespace)
	request.SetName(p.Machine.Name)
	request.SetLabels(meta.Labels)
	request.SetAnnotations(meta.Annotations)
	request.SetOwnerReferences([]metav1.OwnerReference{capi.OwnerReference("Machine", p.Machine)})
	return request, nil
}

// failedRequests names the unhealthy Machines whose request the check could not make, and gives the first one's cause.
func (r *run) failedRequests() (names []string, cause string) {
	for _, m := range r.targets {
		if author, _ := signed(m, externalCondition); author != r.check.Name || r.verdicts[m].State != Unhealthy {
			continue
		}
		if c := capi.Get(m, externalCondition); c.Reason != clusterv1.MachineExternallyRemediatedWaitingForRemediationReason {
			names, cause = append(names, m.Name), cmp.Or(cause, strings.TrimSpace(signature.ReplaceAllString(c.Message, "")))
		}
	}
	return names, cause
}

// SetRequested records on the Machine how its request fared: failure is nil if the request exists.
func (p *MachinePlan) SetRequested(m *clusterv1.Machine, failure *capi.Notice, now time.Time) {
	n := capi.Notice{Reason: clusterv1.MachineExternallyRemediatedWaitingForRemediationReason, Message: "Waiting for the remediation request"}
	if failure != nil {
		n = *failure
	}
	capi.Set(m, externalCondition, metav1.ConditionFalse, sign(n, p.Check), now)
}
