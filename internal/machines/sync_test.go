package machines_test

import (
	"context"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capacity"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

func testSync(s *site) {
	m, node := s.pair("a")
	m.Finalizers = []string{clusterv1.MachineFinalizer}
	m.Labels["node-role.kubernetes.io/gpu"], m.Annotations[note], m.Annotations["rack77"], m.Annotations["private"] = "", "1", "7", "x"
	m.Spec.Taints = []clusterv1.MachineTaint{{Key: "gpu", Effect: "NoSchedule", Propagation: "Always"}}
	node.Spec.Taints, node.Annotations["node.cluster.x-k8s.io/theirs"] = []corev1.Taint{clusterv1.NodeUninitializedTaint}, "x"
	s.create(m, node)
	changes, err := s.workload.Client.Watch(s.Context(), &corev1.NodeList{}, client.MatchingFields{"metadata.name": node.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: node.ResourceVersion}})
	testenv.Must(s, err)
	defer changes.Stop()
	s.start("--additional-sync-machine-annotations=^rack[0-9]{1,3}$")

	s.await(m, func() bool { return m.Status.NodeRef.Name == node.Name && m.Status.NodeInfo.KernelVersion == "6.12.0" })
	first := (<-changes.ResultChan()).Object.(*corev1.Node)
	if a := first.Annotations; a[note] != "1" || a["rack77"] != "7" || a["private"] != "" || a[clusterv1.MachineAnnotation] != m.Name ||
		a[clusterv1.AnnotationsFromMachineAnnotation] != note+",rack77" || a[clusterv1.LabelsFromMachineAnnotation] != "node-role.kubernetes.io/gpu" ||
		len(first.Spec.Taints) != 1 || !tainted(first, "gpu") {
		s.Errorf("the first write is not the whole sync: %v %v", first.ObjectMeta, first.Spec)
	}
	s.awaitEvent(m, "SuccessfulSetNodeRef")
	s.awaitCondition(s.cluster, machines.ModeCondition, "True/Standalone")

	s.edit(node, func() { node.Annotations[note], node.Spec.Taints = "drift", nil })
	s.await(node, func() bool { return node.Annotations[note] == "1" && tainted(node, "gpu") })

	s.delete(m)
	s.edit(m, func() { delete(m.Annotations, note) })
	s.await(node, func() bool { return !capi.Annotated(node, note) })
	s.edit(m, func() { m.Finalizers = nil })

	// Once another Machine's Node is synced, the deletion has been seen.
	_, other := s.add("b")
	s.await(other, func() bool { return capi.Annotated(other, clusterv1.MachineAnnotation) })
	if s.refresh(node); node.Annotations["rack77"] != "7" || node.Annotations["node.cluster.x-k8s.io/theirs"] != "x" {
		s.Errorf("annotations: %v", node.Annotations)
	}
}

func testClusterPatterns(s *site) {
	m, node := s.pair("a")
	m.Labels["example.com/rack"] = "7"
	s.create(m, node)
	stop := s.start()
	s.annotate(s.cluster, v1alpha1.SyncLabelsAnnotation, "^example\\.com/\n")
	s.await(node, func() bool { return node.Labels["example.com/rack"] == "7" })

	s.annotate(s.cluster, "earmark.dev/sync-machine-label", "^team$")
	s.awaitCondition(s.cluster, machines.SyncedCondition, "False/UnknownAnnotation")
	s.edit(s.cluster, func() { delete(s.cluster.Annotations, "earmark.dev/sync-machine-label") })
	s.annotate(s.cluster, v1alpha1.SyncLabelsAnnotation, "("+strings.Repeat("long", 10_000))
	s.awaitCondition(s.cluster, machines.SyncedCondition, "False/InvalidPattern")
	s.annotate(m, note, "1")
	if s.await(node, func() bool { return node.Annotations[note] == "1" }); node.Labels["example.com/rack"] != "7" {
		s.Error("a bad pattern removed a label")
	}

	stop()
	s.annotate(s.cluster, v1alpha1.SyncLabelsAnnotation, "")
	s.annotate(node, clusterv1.LabelsFromMachineAnnotation, "example.com/rack,"+corev1.LabelHostname)
	s.start()
	if s.await(node, func() bool { return node.Labels["example.com/rack"] == "" }); node.Labels[corev1.LabelHostname] == "" {
		s.Error("a label that no policy ever covered was deleted")
	}
	s.awaitEvent(m, "TrackingIgnored")
	s.awaitCondition(s.cluster, machines.SyncedCondition, "")
}

func testFacts(s *site) {
	md := management.NewDeployment(s.cluster, "md")
	ms := management.NewSet(md, "ms")
	s.create(ms)
	m, node := s.pair("a")
	infrastructure := s.provided(management.InfrastructureGroup, "ExampleMachine", m.Name)
	infrastructure.Object["status"] = map[string]any{"interruptible": true}
	s.create(infrastructure, management.Join(m, ms), node)
	s.start()
	interruptible := func() bool { _, ok := node.Labels[clusterv1.InterruptibleLabel]; return ok }

	s.awaitCondition(m, machines.SyncedCondition, "False/RevisionUnknown")
	s.await(node, func() bool { return interruptible() && node.Annotations[clusterv1.OwnerNameAnnotation] == "ms" })
	s.awaitEvent(m, "SuccessfulSetInterruptibleNodeLabel")

	md.Annotations[clusterv1.RevisionAnnotation] = "2"
	s.create(md)
	s.await(node, func() bool { return tainted(node, clusterv1.NodeOutdatedRevisionTaint.Key) })
	s.awaitCondition(m, machines.SyncedCondition, "")
	s.annotate(ms, clusterv1.RevisionAnnotation, "2")
	s.await(node, func() bool { return len(node.Spec.Taints) == 0 })

	s.edit(infrastructure, func() { delete(infrastructure.Object, "status") })
	s.await(node, func() bool { return !interruptible() })
}

func testMatching(s *site) {
	m, node := s.pair("a")
	twin, renamed := s.pair("b")
	twin.Spec.ProviderID, renamed.Spec.ProviderID = m.Spec.ProviderID, m.Spec.ProviderID
	waits, stuck := s.pair("c")
	waits.Spec.ProviderID, stuck.Spec.ProviderID, stuck.Spec.Taints = "", "", []corev1.Taint{clusterv1.NodeUninitializedTaint}
	s.create(m, twin, node, waits, stuck)
	s.start("-stuck-node-timeout=1s")

	s.awaitCondition(m, machines.SyncedCondition, "False/DuplicateProviderID")
	s.awaitCondition(twin, machines.SyncedCondition, "False/DuplicateProviderID")
	s.await(s.cluster, func() bool {
		c := capi.Get(s.cluster, machines.SyncedCondition)
		return c != nil && c.Reason == "NodesStuck" && strings.Contains(c.Message, stuck.Name)
	})
	if s.refresh(node); len(node.Annotations) > 0 {
		s.Errorf("a Node of two Machines was synced: %v", node.Annotations)
	}
	s.expectCondition(waits, machines.SyncedCondition, "")
	s.delete(stuck)
	s.delete(twin)
	s.await(m, func() bool { return m.Status.NodeRef.Name == node.Name })

	s.create(renamed)
	s.awaitCondition(m, machines.SyncedCondition, "False/SeveralNodes")
	s.delete(node)
	s.await(renamed, func() bool { return renamed.Annotations[clusterv1.MachineAnnotation] == m.Name })
	s.delete(renamed)
	if s.awaitCondition(m, machines.SyncedCondition, "False/NodeNotFound"); m.Status.NodeRef.Name != node.Name {
		s.Errorf("nodeRef changed to %s", m.Status.NodeRef.Name)
	}
}

func testPause(s *site) {
	m, node := s.add("a")
	s.edit(s.cluster, func() { s.cluster.Spec.Paused = new(true) })
	s.start()
	s.awaitCondition(m, "Paused", "True/Paused")
	// The new generation shows when the annotation has been seen.
	s.edit(m, func() { m.Annotations[clusterv1.PausedAnnotation], m.Spec.MinReadySeconds = "", new(int32(1)) })
	s.await(m, func() bool { return capi.Get(m, "Paused").ObservedGeneration == m.Generation })
	s.edit(s.cluster, func() {
		s.cluster.Spec.Paused, s.cluster.Annotations[clusterv1.PausedAnnotation] = new(false), ""
	})
	s.await(m, func() bool { return strings.Contains(capi.Get(m, "Paused").Message, "annotation") })
	if s.refresh(node); len(node.Annotations) > 0 || m.Status.NodeRef.IsDefined() {
		s.Errorf("a paused Machine was synced: %v", node.Annotations)
	}
	// The annotation on the Cluster does not pause the sync.
	s.edit(m, func() { delete(m.Annotations, clusterv1.PausedAnnotation) })
	s.awaitCondition(m, "Paused", "False/NotPaused")
	s.await(node, func() bool { return capi.Annotated(node, clusterv1.MachineAnnotation) })
}

func testScope(s *site) {
	ignored, ignoredNode := s.add("a")
	other := s.mgmt.AddCluster(s, s.cluster.Namespace, "unlabelled", s.proxy.Identity)
	s.start("--watch-filter=mine")
	m, node := s.add("b")
	for _, obj := range []client.Object{s.cluster, m} {
		s.edit(obj, func() { obj.GetLabels()[clusterv1.WatchLabel] = "mine" })
	}
	s.await(m, func() bool { return m.Status.NodeRef.Name == node.Name })
	s.expectCondition(ignored, "Paused", "")
	s.expectCondition(other, machines.ModeCondition, "")
	if s.refresh(ignoredNode); len(ignoredNode.Annotations) > 0 {
		s.Errorf("annotations: %v", ignoredNode.Annotations)
	}
}

// Another Cluster, whose Machine has a Node of the same name, goes on working throughout.
func testBadSecrets(s *site) {
	bad := s.mgmt.AddCluster(s, s.cluster.Namespace, "bad", s.mgmt.Identity)
	m, node := s.add("a")
	badMachine, badNode := management.NewMachine(bad, "bad"), management.NewNode(node.Name)
	badMachine.Spec.ProviderID = m.Spec.ProviderID
	s.create(badMachine)
	management.Create(s, s.mgmt.Client, badNode)
	s.start()
	good, err := os.ReadFile(s.mgmt.Kubeconfig)
	testenv.Must(s, err)
	token := s.mgmt.Config.BearerToken

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: bad.Namespace, Name: "bad-kubeconfig"}}
	for _, step := range []struct{ kubeconfig, label, want string }{
		{"nonsense", clusterv1.ClusterNameLabel, "False/InvalidKubeconfig"},
		{strings.Replace(string(good), token, "expired", 1), clusterv1.ClusterNameLabel, "False/Unauthorized"},
		{strings.Replace(string(good), "token: "+token, "tokenFile: absent", 1), clusterv1.ClusterNameLabel, "False/InvalidKubeconfig"},
		{string(good), "other", "False/SecretNotFound"},
		{string(good), clusterv1.ClusterNameLabel, "True/Connected"},
	} {
		s.edit(secret, func() {
			secret.Data["value"], secret.Labels = []byte(step.kubeconfig), map[string]string{step.label: "bad"}
		})
		s.awaitCondition(bad, machines.ConnectedCondition, step.want)
		s.annotate(m, note, step.want)
		s.await(node, func() bool { return node.Annotations[note] == step.want })
	}
	management.Edit(s, s.mgmt.Client, badNode, func() { badNode.Annotations[clusterv1.MachineAnnotation] = "drift" })
	management.Await(s, s.mgmt.Client, badNode, func() bool { return badNode.Annotations[clusterv1.MachineAnnotation] == "bad" })

	s.editStatus(bad, func() { bad.Status.Initialization.InfrastructureProvisioned = new(false) })
	s.awaitCondition(bad, machines.ConnectedCondition, "False/WaitingForControlPlane")
}

func testCompetingWriter(s *site) {
	m, node := s.pair("a")
	m.Annotations[note] = "ours"
	s.create(m, node)
	s.start()
	undo := client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"annotations":{"`+note+`":"theirs"}}}`))
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	go func(node *corev1.Node) {
		for ctx.Err() == nil {
			_ = s.workload.Client.Patch(ctx, node, undo)
			time.Sleep(20 * time.Millisecond)
		}
	}(node.DeepCopy())
	s.awaitEvent(m, "CompetingWriter")
}

func testScaleFromZero(s *site) {
	const gpu = "feature.node.kubernetes.io/gpu"
	md := management.NewDeployment(s.cluster, "md")
	md.Annotations[v1alpha1.ScaleFromZeroAnnotation], md.Annotations[capacity.LabelsAnnotation] = "true", "team=ml"
	ms := management.NewSet(md, "ms")
	s.create(md, ms)
	m, node := s.pair("a")
	s.create(management.Join(m, ms), node)
	stop := s.start()
	awaitCapacity := func(labels, taints string) {
		s.Helper()
		s.await(md, func() bool {
			return md.Annotations[capacity.LabelsAnnotation] == labels && md.Annotations[capacity.TaintsAnnotation] == taints
		})
	}
	s.edit(node, func() {
		node.Labels[gpu], node.Annotations["nfd.node.kubernetes.io/feature-labels"] = "h100", "gpu"
		node.Spec.Taints = []corev1.Taint{{Key: gpu, Value: "true", Effect: "NoSchedule"}}
		node.Annotations["nfd.node.kubernetes.io/taints"] = gpu + "=true:NoSchedule"
	})
	awaitCapacity("team=ml,"+gpu+"=h100", gpu+"=true:NoSchedule")

	stop()
	s.delete(m)
	s.delete(node)
	s.annotate(md, capacity.LabelsAnnotation, "team=ai")
	s.start()
	awaitCapacity("team=ai,"+gpu+"=h100", gpu+"=true:NoSchedule")
	s.edit(md, func() { md.Spec.Template.Spec.InfrastructureRef.Name = "bigger" })
	awaitCapacity("team=ai", "")
	s.annotate(md, v1alpha1.ScaleFromZeroAnnotation, "maybe")
	s.awaitEvent(md, "ScaleFromZeroRefused")
}

// A provider may be installed after its Machines were created, and may meet only the older contract.
func testLateProvider(s *site) {
	m, node := s.pair("a")
	m.Spec.InfrastructureRef.Kind = "LateMachine"
	s.create(m, node)
	s.start()
	s.await(m, func() bool { return m.Status.NodeRef.IsDefined() })

	crd := management.ProviderCRD(management.InfrastructureGroup, "LateMachine")
	crd.Labels = map[string]string{"cluster.x-k8s.io/v1beta1": "v1alpha3_" + management.Version}
	s.create(crd)
	infrastructure := s.provided(management.InfrastructureGroup, "LateMachine", m.Name)
	infrastructure.Object["status"] = map[string]any{"interruptible": true}
	testenv.Eventually(s, func() error { return s.mgmt.Client.Create(s.Context(), infrastructure) })
	s.await(node, func() bool {
		return node.Annotations[clusterv1.LabelsFromMachineAnnotation] == clusterv1.InterruptibleLabel
	})
}

func testRefusedWrite(s *site) {
	m, node := s.pair("a")
	// Either fits within the limit on an object's annotations, and both do not.
	m.Annotations[note], node.Annotations["theirs"] = strings.Repeat("x", 150_000), strings.Repeat("x", 150_000)
	node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint}
	s.create(m, node)
	s.start()
	s.awaitCondition(m, machines.SyncedCondition, "False/WriteRefused")
	if s.refresh(node); len(node.Spec.Taints) == 0 {
		s.Error("the start-up taint went without the sync")
	}
	s.annotate(m, note, "short")
	s.awaitCondition(m, machines.SyncedCondition, "")
}
