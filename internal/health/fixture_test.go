package health_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv/management"
)

const (
	verdict  = "HealthCheckSucceeded"
	owner    = "OwnerRemediated"
	external = "ExternallyRemediated"
	allowed  = "RemediationAllowed"
	waiting  = "False/WaitingForRemediation"
	healthy  = "True/HealthCheckSucceeded"
)

// world is a Cluster with one check and some healthy Machines, an hour after they were made.
type world struct {
	health.Input
	t     testing.TB
	check *clusterv1.MachineHealthCheck
	nodes map[string]health.Node
}

func newWorld(t testing.TB, machines ...string) *world {
	w := &world{t: t, nodes: map[string]health.Node{}}
	w.Now = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	w.Cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c", UID: "c-uid", Annotations: map[string]string{}}}
	w.Node = func(m *clusterv1.Machine) health.Node { return w.nodes[m.Name] }
	w.check = w.addCheck("check")
	for _, name := range machines {
		m := management.NewMachine(w.Cluster, name)
		m.UID, m.CreationTimestamp = types.UID(name), metav1.NewTime(w.ago(time.Hour))
		w.Machines = append(w.Machines, m)
		w.ready(name, corev1.ConditionTrue, time.Hour)
	}
	return w
}

func (w *world) addCheck(name string) *clusterv1.MachineHealthCheck {
	check := management.NewCheck(w.Cluster, name)
	w.Checks = append(w.Checks, check)
	return check
}

func (w *world) ago(d time.Duration) time.Time { return w.Now.Add(-d) }

func (w *world) ready(name string, status corev1.ConditionStatus, age time.Duration) {
	w.nodes[name] = health.Node{Presence: health.Present, Name: name, Conditions: []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(w.ago(age))},
	}}
}

func (w *world) fail(names ...string) {
	for _, name := range names {
		w.ready(name, corev1.ConditionFalse, 10*time.Minute)
	}
}

func (w *world) give(obj capi.Object, kind string, status metav1.ConditionStatus, age time.Duration) {
	capi.Set(obj, kind, status, capi.Notice{Reason: "Test"}, w.ago(age))
}

func (w *world) limit(text string) {
	if strings.HasPrefix(text, "[") {
		w.check.Spec.Remediation.TriggerIf.UnhealthyInRange = text
	} else {
		w.check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = new(intstr.Parse(text))
	}
}

// step decides, and applies the plan as the controller would.
func (w *world) step() health.Plan {
	plan := health.Decide(w.Input)
	w.Timers = plan.Timers
	for _, p := range plan.Checks {
		*p.Check = *p.Updated
	}
	for _, p := range plan.Machines {
		if p.Updated != nil {
			*p.Machine = *p.Updated
		}
		if p.Request {
			p.SetRequested(p.Machine, nil, w.Now)
		}
	}
	return plan
}

func (w *world) expect(obj capi.Object, kind, want string) {
	w.t.Helper()
	if got := management.Condition(obj, kind); got != want {
		w.t.Errorf("%s of %s = %q, want %q", kind, obj.GetName(), got, want)
	}
}

func (w *world) expectReport(text string, want bool) {
	w.t.Helper()
	if report := w.check.Annotations[v1alpha1.HealthAnnotation]; strings.Contains(report, text) != want {
		w.t.Errorf("report has %q: %t, want %t:\n%s", text, !want, want, report)
	}
}
