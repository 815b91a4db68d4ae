package health_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv/management"
)

func TestWhatBecomesOfAMark(t *testing.T) {
	const failed = "False/UnhealthyNode"
	type edit = func(*world, *clusterv1.Machine)
	skip := func(_ *world, m *clusterv1.Machine) { m.Annotations[clusterv1.MachineSkipRemediationAnnotation] = "" }
	recovered := func(w *world, _ *clusterv1.Machine) { w.ready("a", "True", 0) }
	blocked := func(w *world, _ *clusterv1.Machine) { w.fail("b", "c") }
	outage := func(w *world, _ *clusterv1.Machine) { w.Outage = "down" }
	restarted := func(w *world, _ *clusterv1.Machine) { w.ready("a", "False", 0) }
	ownerSays := func(reason string) edit {
		return func(w *world, m *clusterv1.Machine) { capi.Set(m, owner, "False", capi.Notice{Reason: reason}, w.Now) }
	}
	for name, test := range map[string]struct {
		edits         []edit
		verdict, mark string
	}{
		"nothing changes":          {nil, failed, waiting},
		"recovery":                 {[]edit{recovered}, healthy, ""},
		"recovery while blocked":   {[]edit{recovered, blocked}, healthy, ""},
		"skip":                     {[]edit{skip}, "", ""},
		"skip during an outage":    {[]edit{skip, outage}, "", ""},
		"Machine paused":           {[]edit{func(_ *world, m *clusterv1.Machine) { m.Annotations[clusterv1.PausedAnnotation] = "" }}, "", ""},
		"short circuit":            {[]edit{blocked}, failed, ""},
		"timer restarted":          {[]edit{restarted}, failed, waiting},
		"restarted, short circuit": {[]edit{restarted, blocked}, failed, ""},
		"outage":                   {[]edit{recovered, outage}, failed, waiting},
		"check deleted":            {[]edit{func(w *world, _ *clusterv1.Machine) { w.Checks = nil }}, "", ""},
		"no longer selected":       {[]edit{func(_ *world, m *clusterv1.Machine) { m.Labels["pool"] = "other" }}, "", ""},
		"report only":              {[]edit{func(w *world, _ *clusterv1.Machine) { w.ReportOnly = true }}, "", ""},
		"check paused":             {[]edit{skip, func(w *world, _ *clusterv1.Machine) { w.check.Annotations[clusterv1.PausedAnnotation] = "" }}, failed, waiting},
		"manager appears":          {[]edit{skip, func(w *world, _ *clusterv1.Machine) { w.Beside = true }}, failed, waiting},
		"owner has put it off":     {[]edit{ownerSays("RemediationDeferred")}, failed, "False/RemediationDeferred"},
		"put off, then skip":       {[]edit{ownerSays("RemediationDeferred"), skip}, "", ""},
		"owner is deleting":        {[]edit{ownerSays("MachineDeleting"), blocked}, failed, "False/MachineDeleting"},
		"someone else's mark":      {[]edit{ownerSays("WaitingForRemediation"), blocked}, failed, waiting},
		"owner said it was done":   {[]edit{func(w *world, m *clusterv1.Machine) { w.give(m, owner, "True", 0) }}, failed, waiting},
		"deletion began":           {[]edit{skip, func(w *world, m *clusterv1.Machine) { m.DeletionTimestamp = &metav1.Time{Time: w.Now} }}, failed, waiting},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "a", "b", "c")
			w.limit("1")
			w.fail("a")
			w.step()
			m := w.Machines[0]
			w.expect(m, owner, waiting)
			for _, edit := range test.edits {
				edit(w, m)
			}
			w.step()
			w.expect(m, verdict, test.verdict)
			w.expect(m, owner, test.mark)
			//nolint:staticcheck // Deprecated, and still read.
			if mirrored := slices.ContainsFunc(m.GetV1Beta1Conditions(), func(c clusterv1.Condition) bool { return c.Type == owner }); mirrored != (test.mark != "") {
				t.Errorf("v1beta1 conditions: %v", m.GetV1Beta1Conditions())
			}
		})
	}
}

func TestNothingIsMarked(t *testing.T) {
	for name, test := range map[string]struct {
		edit           func(*world)
		paused, report string
	}{
		"Cluster paused":         {func(w *world) { w.Cluster.Spec.Paused = new(true) }, "True/Paused", ""},
		"Cluster annotated":      {func(w *world) { w.Cluster.Annotations[clusterv1.PausedAnnotation] = "" }, "True/Paused", ""},
		"check paused":           {func(w *world) { w.check.Annotations[clusterv1.PausedAnnotation] = "" }, "True/Paused", ""},
		"outage":                 {func(w *world) { w.Outage = "no route" }, "False/NotPaused", "No Machine is judged: no route"},
		"report only by flag":    {func(w *world) { w.ReportOnly = true }, "False/NotPaused", "mode: report only\nhealthy: 1 of 2\nunhealthy: a"},
		"report only by Cluster": {func(w *world) { w.Cluster.Annotations[v1alpha1.ReportOnlyAnnotation] = "true" }, "False/NotPaused", "unhealthy: a"},
		"beside":                 {func(w *world) { w.Beside = true }, "", "mode: observing"},
		"beside, only paused":    {func(w *world) { w.Beside, w.check.Annotations[clusterv1.PausedAnnotation] = true, "" }, "", ""},
		"beside, only opted in":  {func(w *world) { w.Beside, w.check.Annotations[v1alpha1.HandOverAnnotation] = true, "true" }, "", "unhealthy: a"},
		"beside, with options":   {func(w *world) { w.Beside, w.ReportOnly = true, true }, "", "warning OptionsIgnored"},
		"beside, annotated":      {func(w *world) { w.Beside, w.Cluster.Annotations[clusterv1.PausedAnnotation] = true, "" }, "", "warning NotPaused"},
		"handed over, paused":    {func(w *world) { handOver(w); w.Cluster.Spec.Paused = new(true) }, "", ""},
		"handed over, shared":    {func(w *world) { handOver(w); w.addCheck("theirs") }, "", "also checked by theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "a", "b")
			w.Machines[0].Annotations[clusterv1.RemediateMachineAnnotation] = ""
			test.edit(w)
			if plan := w.step(); len(plan.Machines) > 0 {
				t.Errorf("Machines are written: %+v", plan.Machines)
			}
			w.expect(w.check, "Paused", test.paused)
			w.expectReport(test.report, true)
			if test.report == "" {
				w.expectReport("mode", false)
				w.expect(w.check, allowed, "")
			}
			if last := w.Checks[len(w.Checks)-1]; w.Beside && !cmp.Equal(last.Status, clusterv1.MachineHealthCheckStatus{}) {
				t.Errorf("the manager's status was written: %+v", last.Status)
			}
		})
	}
}

func handOver(w *world) {
	w.Beside, w.check.Annotations[clusterv1.PausedAnnotation], w.check.Annotations[v1alpha1.HandOverAnnotation] = true, "", "true"
}

func TestHandedOverCheckWaitsForTheManagersConditions(t *testing.T) {
	w := newWorld(t, "a")
	handOver(w)
	w.nodes["a"] = health.Node{Presence: health.Awaited}
	w.step()
	w.expect(w.Machines[0], verdict, "")
	w.give(w.Cluster, "InfrastructureReady", "True", time.Hour)
	w.give(w.Cluster, "ControlPlaneInitialized", "True", time.Hour)
	w.step()
	w.expect(w.Machines[0], owner, waiting)
	w.expect(w.check, allowed, "True/RemediationAllowed")
	w.expect(w.check, "Paused", "")
}

func TestOverlapHasOneWriterAndUnhealthyWins(t *testing.T) {
	w := newWorld(t, "a")
	w.addCheck("a-lenient").Spec.Checks.UnhealthyNodeConditions = nil
	w.addCheck("z-lenient").Spec.Checks.UnhealthyNodeConditions = nil
	w.fail("a")
	if plan := w.step(); len(plan.Machines) != 1 || plan.Machines[0].Check != w.check {
		t.Errorf("plan: %+v", plan.Machines)
	}
	w.expect(w.Machines[0], owner, waiting)
	w.expectReport("also checked by a-lenient, z-lenient", true)
}

func TestMarkWithNoTaker(t *testing.T) {
	for kind, want := range map[string]bool{"": true, "MachineSet": true, "MachinePool": true, "KubeadmControlPlane": false} {
		w := newWorld(t, "a")
		if kind != "" {
			w.Machines[0].OwnerReferences = []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: kind, Controller: new(true)}}
		}
		w.fail("a")
		w.step()
		w.expectReport("Nobody will act on the mark on a", want)
	}
}

func TestReportsARequestThatFailed(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	w.check.Spec.Remediation.TemplateRef = management.RemediationTemplate()
	w.limit("2")
	w.fail("a", "b")
	for _, p := range w.step().Machines {
		if p.Machine.Name == "b" {
			p.SetRequested(p.Machine, &capi.Notice{Reason: "RemediationTemplateNotFound", Message: "Cannot read the template"}, w.Now)
		}
	}
	want := []capi.Notice{{Reason: "RemediationFailed", Message: "There is no remediation request for b: Cannot read the template"}}
	if got := health.Decide(w.Input).Checks[0].Warnings; !slices.Equal(got, want) {
		t.Errorf("warnings %v, want %v", got, want)
	}
	w.step() // Its request succeeds.
	w.expectReport("warning RemediationFailed: ", true)
	w.step()
	w.expectReport("RemediationFailed", false)
}

func TestExternalRequests(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	m, reboot := w.Machines[0], health.RequestKind(management.RemediationTemplate())
	w.check.Spec.Remediation.TemplateRef = management.RemediationTemplate()
	w.limit("1")
	expect := func(request bool, condition string, cancel ...schema.GroupVersionKind) {
		t.Helper()
		var p health.MachinePlan
		for _, each := range w.step().Machines {
			if each.Machine == m {
				p = each
			}
		}
		if p.Request != request || !slices.Equal(p.Cancel, cancel) {
			t.Errorf("request %t and cancel %v, want %t and %v", p.Request, p.Cancel, request, cancel)
		}
		w.expect(m, external, condition)
		w.expect(m, owner, "")
	}
	expect(false, "")
	w.expect(m, verdict, healthy)
	w.fail("a")
	expect(true, waiting)

	w.check.Spec.Remediation.TemplateRef.Kind = "OtherTemplate"
	expect(true, waiting, reboot)
	other := reboot.GroupVersion().WithKind("Other")

	w.fail("b", "c")
	expect(false, waiting)
	w.ready("a", "True", 0)
	expect(false, "", other)
	expect(false, "")

	w.limit("3")
	w.fail("a")
	expect(true, waiting)
	w.Checks = nil
	expect(false, "", other)
}

func TestBudget(t *testing.T) {
	w := newWorld(t, "a", "b", "c")
	w.Cluster.Annotations[v1alpha1.BudgetAnnotation] = "2/1h"
	w.fail("a", "b", "c")

	// The record is written, and the Machines' writes fail: the next pass must not pay for them again.
	first := health.Decide(w.Input).Checks[0]
	if *w.check = *first.Updated; !first.Spends {
		t.Error("the record is not written first")
	}
	plan := w.step()
	w.expect(w.Machines[1], owner, waiting)
	w.expect(w.Machines[2], owner, "")
	w.expect(w.check, allowed, "False/BudgetExhausted")
	if want := w.Now.Add(time.Hour + time.Millisecond); !plan.Next.Equal(want) {
		t.Errorf("next pass at %v, want %v", plan.Next, want)
	}

	// A second failure of the same Machine counts.
	w.Now = w.Now.Add(20 * time.Minute)
	w.ready("a", "True", 0)
	w.step()
	w.fail("a")
	w.step()
	w.expect(w.Machines[0], owner, "")

	w.Now = plan.Next
	w.step()
	w.expect(w.Machines[0], owner, waiting)
	w.expect(w.Machines[2], owner, waiting)
	w.expect(w.check, allowed, "True/RemediationAllowed")
}

// Whatever has happened before, one pass is enough, and a mark stands only on a failed Machine that is not exempt.
func TestOnePassSettles(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := newWorld(t, "a", "b", "c", "d")
		w.addCheck("second").Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(60))
		for range rapid.IntRange(1, 12).Draw(r, "steps") {
			m := w.Machines[rapid.IntRange(0, 3).Draw(r, "machine")]
			w.check = w.Checks[rapid.IntRange(0, 1).Draw(r, "check")]
			switch rapid.IntRange(0, 6).Draw(r, "event") {
			case 0, 1:
				w.ready(m.Name, rapid.SampledFrom([]corev1.ConditionStatus{"True", "False"}).Draw(r, "ready"), time.Duration(rapid.IntRange(0, 600).Draw(r, "age"))*time.Second)
			case 2:
				w.Now = w.Now.Add(3 * time.Minute)
			case 3:
				w.limit(rapid.SampledFrom([]string{"0", "1", "50%", "[1-3]"}).Draw(r, "limit"))
			case 4:
				m.Annotations[clusterv1.MachineSkipRemediationAnnotation] = ""
			case 5:
				w.check.Spec.Remediation.TemplateRef = management.RemediationTemplate()
			case 6:
				w.check.Annotations[v1alpha1.BudgetAnnotation] = "1/5m"
			}
			w.step()
			again := health.Decide(w.Input)
			for _, p := range again.Machines {
				if p.Updated != nil || len(p.Cancel) > 0 {
					r.Fatalf("a second pass cancels %v and changes %s:\n%s", p.Cancel, p.Machine.Name, cmp.Diff(p.Machine, p.Updated))
				}
			}
			for _, p := range again.Checks {
				if diff := cmp.Diff(p.Check, p.Updated); diff != "" {
					r.Fatalf("a second pass changes %s:\n%s", p.Check.Name, diff)
				}
			}
			for _, m := range w.Machines {
				if management.Condition(m, owner)+management.Condition(m, external) != "" && (w.nodes[m.Name].Conditions[0].Status == "True" || len(m.Annotations) > 0) {
					r.Fatalf("%s is still marked: %v", m.Name, m.Status.Conditions)
				}
			}
		}
	})
}
