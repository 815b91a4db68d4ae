package operator

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/operator/workload"
)

// readInstall takes the defaults from the operator's own pod, as that shows what Helm, Kustomize or a mirror made of the image.
func readInstall(ctx context.Context, clients cluster.Clients, namespace string) (workload.Install, error) {
	const name = "earmark"
	own := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{ImagePullPolicy: corev1.PullIfNotPresent}}}}
	if podName := os.Getenv("POD_NAME"); podName != "" {
		home, err := daemon.Namespace()
		if err == nil {
			own, err = clients.Core.Pods(home).Get(ctx, podName, metav1.GetOptions{})
		}
		if err != nil {
			return workload.Install{}, fmt.Errorf("reading the operator's own pod: %w", err)
		}
	}
	container := own.Spec.Containers[0]
	for _, c := range own.Spec.Containers {
		if c.Name == earmark.ComponentOperator {
			container = c
		}
	}
	install := workload.Install{
		Namespace: namespace, Fullname: cmp.Or(os.Getenv("EARMARK_FULLNAME"), name), Accounts: map[string]string{},
		Name: cmp.Or(own.Labels[workload.NameLabel], name), Release: cmp.Or(own.Labels[workload.InstanceLabel], name),
		Image: cmp.Or(os.Getenv("EARMARK_IMAGE"), container.Image), PullPolicy: container.ImagePullPolicy,
		PullSecrets: own.Spec.ImagePullSecrets, PriorityClassName: own.Spec.PriorityClassName,
	}
	for _, component := range components() {
		install.Accounts[component] = os.Getenv("EARMARK_" + strings.ToUpper(component) + "_ACCOUNT")
	}
	return install, nil
}

func components() []string {
	return []string{earmark.ComponentAgent, earmark.ComponentController, earmark.ComponentTopology}
}
