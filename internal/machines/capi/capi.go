// Package capi holds the conventions that all of Cluster API's objects share: pausing, ownership and conditions.
package capi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Object is an object with conditions.
type Object interface {
	metav1.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Notice is something that people should be told, in an Event or a condition.
type Notice struct {
	Reason, Message string
}

// Noticef formats a Notice. It cuts the message short, as one that quotes a long input would not fit in a condition.
func Noticef(reason, format string, args ...any) Notice {
	return Notice{Reason: reason, Message: fmt.Sprintf("%.1500s", fmt.Sprintf(format, args...))}
}

// Annotated reports whether the object has the annotation, with any value.
func Annotated(obj metav1.Object, key string) bool {
	_, ok := obj.GetAnnotations()[key]
	return ok
}

// Switch reads an annotation that is true or false. An absent one is false.
func Switch(annotations map[string]string, key string) (bool, error) {
	text, ok := annotations[key]
	if !ok {
		return false, nil
	}
	on, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		return false, fmt.Errorf(`annotation %s: %q is neither "true" nor "false"`, key, text)
	}
	return on, nil
}

// PausedBy says what pauses an object of the Cluster, or "" if nothing does.
func PausedBy(cluster *clusterv1.Cluster, obj metav1.Object) string {
	switch {
	case ptr.Deref(cluster.Spec.Paused, false):
		return "the Cluster has spec.paused"
	case Annotated(obj, clusterv1.PausedAnnotation):
		return obj.GetName() + " has the annotation " + clusterv1.PausedAnnotation
	}
	return ""
}

// SetPaused sets the Paused condition from what PausedBy gave.
func SetPaused(obj Object, by string, now time.Time) {
	if by == "" {
		Set(obj, clusterv1.PausedCondition, metav1.ConditionFalse, Notice{Reason: clusterv1.NotPausedReason}, now)
		return
	}
	Set(obj, clusterv1.PausedCondition, metav1.ConditionTrue, Notice{clusterv1.PausedReason, by}, now)
}

// Get returns the object's condition of a type, or nil.
func Get(obj Object, kind string) *metav1.Condition {
	return meta.FindStatusCondition(obj.GetConditions(), kind)
}

// Set sets a condition. Its time moves only when its status does.
func Set(obj Object, kind string, status metav1.ConditionStatus, n Notice, now time.Time) {
	conditions := obj.GetConditions()
	meta.SetStatusCondition(&conditions, metav1.Condition{
		Type: kind, Status: status, Reason: n.Reason, Message: n.Message,
		ObservedGeneration: obj.GetGeneration(), LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
	})
	obj.SetConditions(conditions)
}

// Remove removes a condition.
func Remove(obj Object, kind string) {
	if conditions := obj.GetConditions(); meta.RemoveStatusCondition(&conditions, kind) {
		obj.SetConditions(conditions)
	}
}

// SetProblems keeps a condition that is False while there are problems, and absent otherwise.
func SetProblems(obj Object, kind string, problems []Notice, now time.Time) {
	if len(problems) == 0 {
		Remove(obj, kind)
		return
	}
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.Message)
	}
	Set(obj, kind, metav1.ConditionFalse, Notice{problems[0].Reason, strings.Join(Some(lines), "\n")}, now)
}

// Some cuts a list down to what a message has room for.
func Some(items []string) []string {
	const most = 20
	if len(items) <= most {
		return items
	}
	return append(slices.Clone(items[:most]), fmt.Sprintf("and %d more", len(items)-most))
}

// Reached reports whether the Cluster is past the stage that a condition tells of. Only Cluster API's manager writes
// these conditions, so without it an absent one is not waited for.
func Reached(cluster *clusterv1.Cluster, kind string, beside bool) bool {
	if c := Get(cluster, kind); c != nil {
		return c.Status == metav1.ConditionTrue
	}
	return !beside
}

// OwnerReference is the plain reference by which a health check belongs to its Cluster, or a request to its Machine.
func OwnerReference(kind string, owner metav1.Object) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
}

// RefersTo reports whether the reference is to an object of one of Cluster API's core kinds.
func RefersTo(ref *metav1.OwnerReference, kind string) bool {
	return ref != nil && ref.Kind == kind && strings.HasPrefix(ref.APIVersion, clusterv1.GroupVersion.Group+"/")
}
