package fleet

import (
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const images = 30

// Node is node i as its kubelet registers it.
func (f *Fleet) Node(i int) *corev1.Node {
	name, m, random := Name(i), f.models[i%modelCount], f.random(i)
	resources := corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewQuantity(int64(64*m.sockets()), resource.DecimalSI), corev1.ResourcePods: resource.MustParse("110"),
		corev1.ResourceMemory: *resource.NewQuantity(int64(m.memoryGiB())<<30, resource.BinarySI), corev1.ResourceEphemeralStorage: resource.MustParse("1788Gi"),
	}
	id := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: pairs(corev1.LabelHostname, name, corev1.LabelOSStable, "linux", corev1.LabelArchStable, "amd64",
				corev1.LabelInstanceTypeStable, fmt.Sprintf("r%d50", m.index), corev1.LabelTopologyZone, fmt.Sprintf("hall-%d", i%3)),
			Annotations: pairs("node.alpha.kubernetes.io/ttl", "0", "volumes.kubernetes.io/controller-managed-attach-detach", "true"),
		},
		Spec: corev1.NodeSpec{ProviderID: "example://" + name},
		Status: corev1.NodeStatus{
			Capacity: resources, Allocatable: resources.DeepCopy(),
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.1.%d.%d", i/250, i%250+1)}, {Type: corev1.NodeHostName, Address: name}},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: id(), SystemUUID: id(), BootID: id(), KernelVersion: f.kernel(i).release, OSImage: "Debian GNU/Linux",
				ContainerRuntimeVersion: "containerd://2.1.4", KubeletVersion: "v1.34.3", OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	}
	since := metav1.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string) {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: kind, Status: status, Reason: reason, Message: message, LastHeartbeatTime: since, LastTransitionTime: since,
		})
	}
	condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory", "kubelet has sufficient memory available")
	condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure", "kubelet has no disk pressure")
	condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID", "kubelet has sufficient PID available")
	condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status")
	for _, n := range random.Perm(4 * images)[:images] {
		image := fmt.Sprintf("registry.example.com/team-%d/service-%d", n%7, n)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
			Names: []string{fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256([]byte(image))), image + ":v1.2.3"}, SizeBytes: int64(n+1) << 22,
		})
	}
	return node
}
