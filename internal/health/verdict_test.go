package health_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/testenv/management"
)

func TestVerdicts(t *testing.T) {
	type edit = func(*world, *clusterv1.Machine)
	notReady := func(age time.Duration) edit {
		return func(w *world, _ *clusterv1.Machine) { w.ready("a", corev1.ConditionFalse, age) }
	}
	node := func(p health.Presence) edit {
		return func(w *world, _ *clusterv1.Machine) { w.nodes["a"] = health.Node{Presence: p} }
	}
	cluster := func(kind string, status metav1.ConditionStatus, age time.Duration) edit {
		return func(w *world, _ *clusterv1.Machine) { w.give(w.Cluster, kind, status, age) }
	}
	degraded := func(age time.Duration) edit {
		return func(w *world, m *clusterv1.Machine) {
			w.check.Spec.Checks.UnhealthyMachineConditions = []clusterv1.UnhealthyMachineCondition{{Type: "Degraded", Status: "True", TimeoutSeconds: new(int32(60))}}
			w.give(m, "Degraded", "True", age)
		}
	}
	startup := func(seconds int32) edit {
		return func(w *world, _ *clusterv1.Machine) { w.check.Spec.Checks.NodeStartupTimeoutSeconds = &seconds }
	}
	annotated := func(_ *world, m *clusterv1.Machine) { m.Annotations[clusterv1.RemediateMachineAnnotation] = "" }
	controlPlane := func(_ *world, m *clusterv1.Machine) { m.Labels[clusterv1.MachineControlPlaneLabel] = "" }
	deleting := func(w *world, m *clusterv1.Machine) { m.DeletionTimestamp = &metav1.Time{Time: w.Now} }
	awaited := node(health.Awaited)

	for name, test := range map[string]struct {
		edits   []edit
		want    string
		v1beta1 string
		// next is the time to the deadline, or -1 if that is now.
		next time.Duration
	}{
		"healthy":                       {want: healthy},
		"annotation":                    {edits: []edit{annotated}, want: "False/HasRemediateAnnotation", v1beta1: "HasRemediateMachineAnnotation"},
		"annotation outranks the gates": {edits: []edit{annotated, degraded(time.Hour), cluster("InfrastructureReady", "False", 0)}, want: "False/HasRemediateAnnotation", v1beta1: "HasRemediateMachineAnnotation"},
		"infrastructure not ready":      {edits: []edit{awaited, controlPlane, cluster("InfrastructureReady", "False", 0)}},
		"worker before control plane":   {edits: []edit{awaited, cluster("ControlPlaneInitialized", "False", 0)}},
		"control plane before itself":   {edits: []edit{awaited, controlPlane, cluster("ControlPlaneInitialized", "False", 0)}, want: "False/NodeStartupTimeout", v1beta1: "NodeStartupTimeout"},
		"Machine condition":             {edits: []edit{degraded(61 * time.Second)}, want: "False/UnhealthyMachine", v1beta1: "UnhealthyMachine"},
		"Machine outranks Node":         {edits: []edit{degraded(61 * time.Second), node(health.Deleted)}, want: "False/UnhealthyMachine", v1beta1: "UnhealthyMachine"},
		"running timer outranks none":   {edits: []edit{degraded(0), node(health.Deleted)}, want: "False/NodeDeleted", v1beta1: "NodeNotFound"},
		"earliest of two timers":        {edits: []edit{degraded(0), notReady(290 * time.Second)}, next: 10 * time.Second},
		"Node past its timeout":         {edits: []edit{notReady(300*time.Second + 1)}, want: "False/UnhealthyNode", v1beta1: "UnhealthyNode"},
		"Node exactly at its timeout":   {edits: []edit{notReady(300 * time.Second)}, next: -1},
		"another status":                {edits: []edit{func(w *world, _ *clusterv1.Machine) { w.ready("a", "Unknown", time.Hour) }}, want: healthy},
		"absent condition":              {edits: []edit{node(health.Present)}, want: healthy},
		"Node unknown":                  {edits: []edit{node(health.Unknown)}},
		"start-up from creation":        {edits: []edit{awaited, startup(3700)}, next: 100 * time.Second},
		"start-up from control plane":   {edits: []edit{awaited, cluster("ControlPlaneInitialized", "True", time.Minute)}, next: 9 * time.Minute},
		"start-up from infrastructure":  {edits: []edit{awaited, cluster("InfrastructureReady", "True", 2*time.Minute)}, next: 8 * time.Minute},
		"start-up from the Machine's":   {edits: []edit{awaited, func(w *world, m *clusterv1.Machine) { w.give(m, "InfrastructureReady", "True", 0) }}, next: 10 * time.Minute},
		"start-up ignores a False":      {edits: []edit{awaited, func(w *world, m *clusterv1.Machine) { w.give(m, "InfrastructureReady", "False", 0) }}, want: "False/NodeStartupTimeout", v1beta1: "NodeStartupTimeout"},
		"start-up disabled":             {edits: []edit{awaited, startup(0)}},
		"deleting is not healthy":       {edits: []edit{deleting}},
		"deleting can be unhealthy":     {edits: []edit{deleting, notReady(time.Hour)}, want: "False/UnhealthyNode", v1beta1: "UnhealthyNode"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "a")
			m := w.Machines[0]
			for _, edit := range test.edits {
				edit(w, m)
			}
			plan := w.step()
			w.expect(m, verdict, test.want)
			if marked, want := management.Condition(m, owner) == waiting, test.v1beta1 != "" && m.DeletionTimestamp == nil; marked != want {
				t.Errorf("marked = %t, want %t", marked, want)
			}
			if old := m.GetV1Beta1Conditions(); test.want != "" && (old[0].Type != verdict || old[0].Reason != test.v1beta1) {
				t.Errorf("v1beta1 conditions = %v, want reason %q", old, test.v1beta1)
			}
			var next time.Time
			if test.next != 0 {
				next = w.Now.Add(max(test.next, 0) + time.Millisecond)
			}
			if !plan.Next.Equal(next) {
				t.Errorf("next pass at %v, want %v", plan.Next, next)
			}
		})
	}
}

func TestTargets(t *testing.T) {
	w := newWorld(t, "plain", "deleting", "unlabelled", "paused", "skipped", "unselected", "mislabelled")
	w.check.Spec.Selector.MatchLabels[clusterv1.ClusterNameLabel] = "c"
	w.Machines[1].DeletionTimestamp = &metav1.Time{Time: w.Now}
	delete(w.Machines[2].Labels, clusterv1.ClusterNameLabel)
	w.Machines[3].Annotations[clusterv1.PausedAnnotation] = "false"
	w.Machines[4].Annotations[clusterv1.MachineSkipRemediationAnnotation] = ""
	w.Machines[5].Labels["pool"] = "other"
	w.Machines[6].Labels[clusterv1.ClusterNameLabel] = "other"
	w.step()
	s := w.check.Status
	if !slices.Equal(s.Targets, []string{"deleting", "plain", "unlabelled"}) || *s.ExpectedMachines != 3 || *s.CurrentHealthy != 2 {
		t.Errorf("targets %v, %d expected, %d healthy", s.Targets, *s.ExpectedMachines, *s.CurrentHealthy)
	}
	want := []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "c", UID: "c-uid"}}
	if diff := cmp.Diff(want, w.check.OwnerReferences); diff != "" || w.check.Labels[clusterv1.ClusterNameLabel] != "c" {
		t.Errorf("labels %v, owners:\n%s", w.check.Labels, diff)
	}
}

func TestAdoption(t *testing.T) {
	w := newWorld(t)
	w.check.OwnerReferences = []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta1", Kind: "Cluster", Name: "c", UID: "before-restore"}}
	if w.step(); len(w.check.OwnerReferences) != 1 || w.check.OwnerReferences[0].UID != "c-uid" {
		t.Errorf("owners after a restore: %v", w.check.OwnerReferences)
	}
	w.check.OwnerReferences, w.Cluster.DeletionTimestamp = nil, &metav1.Time{Time: w.Now}
	if w.step(); w.check.OwnerReferences != nil {
		t.Error("a check that was orphaned on purpose is adopted again")
	}
}

func TestShortCircuit(t *testing.T) {
	for _, test := range []struct {
		limit             string
		failed, undecided int
		atLeastOne        bool
		// left is status.remediationsAllowed, or -1 if remediation is blocked.
		left    int32
		warning string
	}{
		{limit: "", failed: 6, left: 0, warning: "NoLimit"},
		{limit: "2", failed: 1, left: 1},
		{limit: "2", failed: 2, left: 0},
		{limit: "2", failed: 3, left: -1, warning: "RemediationRestricted"},
		{limit: "2", failed: 1, undecided: 2, left: -1, warning: "RemediationRestricted"},
		{limit: "2", undecided: 3, left: -1},
		{limit: "40%", failed: 2, left: 0},
		{limit: "40%", failed: 3, left: -1, warning: "RemediationRestricted"},
		{limit: "10%", left: 0, warning: "LimitIsZero"},
		{limit: "10%", failed: 1, atLeastOne: true, left: 0},
		{limit: "0%", failed: 1, atLeastOne: true, left: -1, warning: "RemediationRestricted"},
		{limit: "[2-4]", failed: 1, left: -1, warning: "RemediationRestricted"},
		{limit: "[2-4]", failed: 3, left: 1},
		{limit: "[2-4]", failed: 5, left: -1, warning: "RemediationRestricted"},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			w := newWorld(t, "a", "b", "c", "d", "e", "f")
			if test.limit != "" {
				w.limit("0") // A range overrides it.
				w.limit(test.limit)
			}
			w.check.Annotations[v1alpha1.AtLeastOneAnnotation] = fmt.Sprint(test.atLeastOne)
			for i, m := range w.Machines[:test.failed+test.undecided] {
				if w.fail(m.Name); i >= test.failed {
					w.ready(m.Name, "False", 0)
				}
			}
			plan := w.step()
			condition, mark := "True/RemediationAllowed", waiting
			if test.left < 0 {
				condition, mark = "False/TooManyUnhealthy", ""
			}
			w.expect(w.check, allowed, condition)
			for _, m := range w.Machines[:test.failed] {
				w.expect(m, verdict, "False/UnhealthyNode")
				w.expect(m, owner, mark)
			}
			if got := *w.check.Status.RemediationsAllowed; got != max(test.left, 0) {
				t.Errorf("remediationsAllowed = %d", got)
			}
			if plan.Next.IsZero() != (test.undecided == 0) {
				t.Errorf("next pass at %v with %d timers running", plan.Next, test.undecided)
			}
			var warning string
			for _, n := range plan.Checks[0].Warnings {
				if n.Reason != "NoRemediator" {
					warning += n.Reason
				}
			}
			if warning != test.warning {
				t.Errorf("warning = %q, want %q", warning, test.warning)
			}
			if again := w.step().Checks[0].Warnings; len(again) > 0 {
				t.Errorf("warned again: %v", again)
			}
		})
	}
}

func TestInvalidChecksAreRefused(t *testing.T) {
	option := func(key, value string) func(*world) { return func(w *world) { w.check.Annotations[key] = value } }
	for message, edit := range map[string]func(*world){
		"spec.selector: must not be empty":     func(w *world) { w.check.Spec.Selector = metav1.LabelSelector{} },
		`spec.selector: names cluster "other"`: func(w *world) { w.check.Spec.Selector.MatchLabels[clusterv1.ClusterNameLabel] = "other" },
		`spec.selector: "Near" is not a valid`: func(w *world) {
			w.check.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}
		},
		"must be 0 or at least 30, not 29":     func(w *world) { w.check.Spec.Checks.NodeStartupTimeoutSeconds = new(int32(29)) },
		`unhealthyLessThanOrEqualTo: "half"`:   func(w *world) { w.limit("half") },
		`unhealthyLessThanOrEqualTo: "-1"`:     func(w *world) { w.limit("-1") },
		`unhealthyInRange: "[3-2]"`:            func(w *world) { w.limit("[3-2]") },
		`"Reboot" does not end in Template`:    func(w *world) { w.check.Spec.Remediation.TemplateRef.Kind = "Reboot" },
		`report-only: "yes" is neither`:        option(v1alpha1.ReportOnlyAnnotation, "yes"),
		"mean earmark.dev/report-only?":        func(w *world) { w.check.Annotations["earmark.dev/reportonly"] = "true" },
		`remediation-budget: "3 an hour"`:      option(v1alpha1.BudgetAnnotation, "3 an hour"),
		"spec.clusterName: there is no Cluste": func(w *world) { w.Cluster = nil },
		"spec.clusterName: cannot change": func(w *world) {
			w.check.OwnerReferences = []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "first"}}
		},
	} {
		t.Run(message, func(t *testing.T) {
			w := newWorld(t, "a")
			w.fail("a")
			edit(w)
			if plan := w.step(); len(plan.Machines) > 0 || plan.Checks[0].Judged {
				t.Errorf("the check was run: %+v", plan)
			}
			w.expectReport(message, true)
			if got := management.Condition(w.check, allowed); got != "False/InvalidSpec" && got != "False/ClusterNotFound" {
				t.Errorf("%s = %s", allowed, got)
			}
		})
	}
}

func TestFlappingResetsTheTimerAndIsReported(t *testing.T) {
	w := newWorld(t, "a")
	checks := &w.check.Spec.Checks
	checks.UnhealthyNodeConditions = append(checks.UnhealthyNodeConditions, clusterv1.UnhealthyNodeCondition{Type: "Ready", Status: "Unknown", TimeoutSeconds: new(int32(300))})
	for i, status := range []corev1.ConditionStatus{"False", "Unknown", "False"} {
		w.Now = w.Now.Add(4 * time.Minute)
		w.ready("a", status, 0)
		w.step()
		w.expect(w.Machines[0], verdict, "")
		w.expectReport("warning Flapping", i == 2)
	}
	w.expectReport("unhealthy at 2027-01-01T12:17:00Z: a: Node a has Ready=False for more than 5m0s", true)
	w.ready("a", "True", 0)
	w.step()
	w.expectReport("Flapping", false)
}
