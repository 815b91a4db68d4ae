package operator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/testenv"
)

// applyTopology makes an object as an exporter in that namespace would, and returns a test of whether it is still there.
func (f *fixture) applyTopology(t *testing.T, node, namespace string) (there func() bool) {
	o := testenv.Decode(t, fmt.Sprintf(`{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, zones: [],
  metadata: {name: %s, annotations: {nfd.node.kubernetes.io/owner-pod: %s/some-uid}}}`, node, namespace))[0]
	f.ApplyObjects(t, o)
	return func() bool {
		err := f.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o.DeepCopy())
		testenv.Must(t, client.IgnoreNotFound(err))
		return err == nil
	}
}

func testTopologyOff(t *testing.T, f *fixture) {
	f.settle(t, "topologyUpdater: true")
	ours, theirs := f.applyTopology(t, "a", testenv.Namespace), f.applyTopology(t, "b", "elsewhere")
	release := f.stick(t, "topology")
	f.setSpec(t, "")
	awaitGone[appsv1.DaemonSet](t, f, "earmark-topology")
	f.awaitPass(t)
	if !ours() {
		t.Errorf("the object was deleted while its exporter ran")
	}
	// The duty to clean up outlives the operator's process.
	f.operator.Stop()
	release()
	f.startOperator(t)
	awaitGone[corev1.ConfigMap](t, f, "earmark-topology")
	if ours() || !theirs() {
		t.Errorf("ours is there: %v; another install's is there: %v", ours(), theirs())
	}
}

func testDeletion(t *testing.T, f *fixture) {
	o := f.settle(t, "topologyUpdater: true")
	topology := f.applyTopology(t, "a", testenv.Namespace)
	f.Apply(t, objectYAML("heir", ""))
	wantContains(t, condition(f.awaitReason(t, "heir", status.Degraded, status.Conflict), status.Degraded).Message, objectName)

	release, before := f.stick(t, "controller"), len(f.requests(t))
	hook := f.run(t, f.Identity, "operator", "-delete="+objectName)
	f.awaitReason(t, objectName, status.Progressing, status.Stopping)
	f.awaitPass(t)
	if len(f.pods(t, "agent")) != 2 || !exists[appsv1.DaemonSet](t, f, "earmark-agent") || !topology() || hook.Exited() {
		t.Errorf("the deletion went on while the controller ran")
	}
	release()
	if code := hook.Wait(); code != 0 || exists[discovery](t, f, objectName) || topology() {
		t.Errorf("-delete ended with %d; the topology object is there: %v", code, topology())
	}
	if slices.Contains(f.requests(t)[before:], "patch jobs/earmark-prune") {
		t.Errorf("pruned unasked")
	}

	heir := f.awaitReason(t, "heir", status.Upgradeable, "CanBeUpgraded")
	if owner := metav1.GetControllerOf(f.agent(t)).UID; owner != heir.UID || owner == o.UID {
		t.Errorf("the agents belong to %s", owner)
	}
	f.delete(t, heir)
	awaitGone[discovery](t, f, "heir")
}

// setJobStatus writes what the Job controller would, which waits too long between pods for a test.
func (f *fixture) setJobStatus(t *testing.T, job *batchv1.Job, fields string, conditions ...batchv1.JobConditionType) {
	t.Helper()
	list := ""
	for _, c := range conditions {
		list += fmt.Sprintf(`,{"type": %q, "status": "True", "lastProbeTime": null}`, c)
	}
	patch := fmt.Sprintf(`{"status": {"startTime": %q, %s, "conditions": [%s]}}`, job.CreationTimestamp.UTC().Format(time.RFC3339), fields, list[min(1, len(list)):])
	testenv.Must(t, f.Client.Status().Patch(t.Context(), job, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func testPrune(t *testing.T, f *fixture) {
	const label = "feature.node.kubernetes.io/reported"
	o := f.settle(t, "prunerOnDelete: true")
	f.reportFeatures(t)
	controller := f.runController(t)
	await(t, f, "a", func(n *corev1.Node) bool { return n.Labels[label] != "" })
	controller.Stop()

	release := f.stick(t, "controller")
	f.delete(t, o)
	f.awaitReason(t, objectName, status.Progressing, status.Stopping)
	f.awaitPass(t)
	if exists[batchv1.Job](t, f, "earmark-prune") {
		t.Errorf("pruning began while the controller ran")
	}
	release()

	job := await[batchv1.Job](t, f, "earmark-prune", nil)
	f.setJobStatus(t, job, `"failed": 7`, batchv1.JobFailureTarget, batchv1.JobFailed)
	f.awaitReason(t, objectName, status.Degraded, status.PruneFailed)
	f.delete(t, job, client.PropagationPolicy(metav1.DeletePropagationBackground))

	failed := job.UID
	job = await(t, f, "earmark-prune", func(j *batchv1.Job) bool { return j.UID != failed })
	f.setJobStatus(t, job, `"failed": 1`)
	f.awaitPass(t)
	f.awaitReason(t, objectName, status.Progressing, status.Pruning)
	if code := f.runContainer(t, job.Spec.Template.Spec).Wait(); code != 0 || await[corev1.Node](t, f, "a", nil).Labels[label] != "" {
		t.Errorf("the Job's command ended with %d, or left the label", code)
	}
	f.setJobStatus(t, job, fmt.Sprintf(`"succeeded": 1, "completionTime": %q`, time.Now().UTC().Format(time.RFC3339)), batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
	awaitGone[discovery](t, f, objectName)
	awaitGone[batchv1.Job](t, f, "earmark-prune")
	awaitGone[corev1.ConfigMap](t, f, "earmark-agent")
}

func testForeground(t *testing.T, f *fixture) {
	o := f.settle(t, "prunerOnDelete: true")
	f.delete(t, o, client.PropagationPolicy(metav1.DeletePropagationForeground))
	job := await[batchv1.Job](t, f, "earmark-prune", nil)
	f.awaitPass(t)
	if is := await[batchv1.Job](t, f, "earmark-prune", nil); is.UID != job.UID || is.DeletionTimestamp != nil {
		t.Errorf("the garbage collector took the Job")
	}
	// This is the way out of a prune that cannot finish.
	f.patch(t, o, `{"spec": {"prunerOnDelete": false}}`)
	awaitGone[discovery](t, f, objectName)
}

func testHelmConflict(t *testing.T, f *fixture) {
	for _, o := range testenv.Render(t) {
		if o.GetKind() == "DaemonSet" {
			f.ApplyObjects(t, o)
		}
	}
	helms := f.agent(t)
	f.setSpec(t, "")
	wantContains(t, condition(f.awaitReason(t, objectName, status.Degraded, status.Conflict), status.Degraded).Message, "DaemonSet earmark-agent")
	if f.agent(t).Generation != helms.Generation {
		t.Errorf("Helm's DaemonSet was changed")
	}
	f.delete(t, helms)
	f.settle(t, "")
}

func testOrphan(t *testing.T, f *fixture) {
	o, was := f.settle(t, "prunerOnDelete: true"), f.agent(t)
	f.delete(t, o, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	awaitGone[discovery](t, f, objectName)
	f.settle(t, "")
	if is := f.agent(t); is.UID != was.UID || is.Generation != was.Generation {
		t.Errorf("the agents were restarted")
	}
}
