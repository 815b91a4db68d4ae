package system

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

// TestFromFailedGPUToRemediation runs the agent and the controller in one cluster, and `earmark machines` in another.
func TestFromFailedGPUToRemediation(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	w := newWorld(t, testenv.Options{})
	manager := management.Start(t)
	w.startController()
	manager.Run(t)

	m := w.newMachine("gpu-1")
	m.AddGPUs(8)
	w.patchNode(m.node, "kubelet", fmt.Sprintf(`{"spec":{"providerID":%q}}`, management.ProviderID(m.node)))
	w.nodeRules("missing-gpu", "node.cluster.x-k8s.io/gpus: '8'", `name: r, for: 1s,
		when: "pci.device.filter(d, d.vendor == '10de').size() < 8",
		conditions: [{type: GPUMissing, reason: FellOffTheBus}], taints: [{key: example.com/gpu-missing, effect: NoExecute}]`)

	cluster := manager.AddCluster(t, "fleet", "gpus", w.Identity)
	machine := management.NewMachine(cluster, m.node)
	machine.Labels["node.cluster.x-k8s.io/gpus"] = "8"
	check := management.NewCheck(cluster, "gpus")
	check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{{Type: "GPUMissing", Status: corev1.ConditionTrue, TimeoutSeconds: new(int32(0))}}
	check.Spec.Remediation.TemplateRef = manager.AddRemediationTemplate(t, "fleet")
	management.Create(t, manager.Client, machine, check)
	verdict := func(want string) {
		t.Helper()
		management.Await(t, manager.Client, machine, func() bool {
			return management.Condition(machine, clusterv1.MachineHealthCheckSucceededCondition) == want
		})
	}
	remediation := func(exists bool) func() error {
		return func() error {
			o := &unstructured.Unstructured{}
			o.SetAPIVersion(check.Spec.Remediation.TemplateRef.APIVersion)
			o.SetKind("ExampleRemediation")
			if err := manager.Client.Get(context.Background(), client.ObjectKeyFromObject(machine), o); exists || !apierrors.IsNotFound(err) && err != nil {
				return err
			} else if err == nil {
				return fmt.Errorf("%s %s exists", o.GetKind(), o.GetName())
			}
			return nil
		}
	}
	const healthy = "True/HealthCheckSucceeded"
	well := []string{"condition GPUMissing=False", "!taint example.com/gpu-missing"}

	m.start()
	stayed := w.keep(m.node, well...)
	verdict(healthy)

	// An agent that dies, and even loses its object, condemns nobody.
	m.agent.Kill()
	testenv.Must(t, w.Client.Delete(context.Background(), m.key()))
	w.awaitHeld(m.node, "no NodeFeature")
	stayed()
	verdict(healthy)
	testenv.Must(t, remediation(false)())
	m.start()
	w.await(m.node, notHeld)

	m.RemovePCI(hosttest.GPU(5).Address)
	w.await(m.node, "condition GPUMissing=True", "taint example.com/gpu-missing=:NoExecute")
	verdict("False/UnhealthyNode")
	testenv.Eventually(t, remediation(true))

	m.AddPCI(hosttest.GPU(5))
	w.await(m.node, well...)
	verdict(healthy)
	testenv.Eventually(t, remediation(false))
}
