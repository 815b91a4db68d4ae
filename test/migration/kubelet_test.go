package migration

import (
	"context"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
)

// kubelet stands in for the scheduler and every kubelet. It runs each pod's program as a process on this machine.
type kubelet struct {
	*testenv.Cluster
	t        *testing.T
	programs map[string]string
	running  map[types.UID]*container
}

type container struct {
	*testenv.Process
	port int
}

// startKubelet takes the path of each program by its name.
func startKubelet(t *testing.T, c *testenv.Cluster, programs map[string]string) {
	k := &kubelet{c, t, programs, map[types.UID]*container{}}
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			var pods corev1.PodList
			if c.Client.List(ctx, &pods) == nil {
				for i := range pods.Items {
					_ = k.sync(ctx, &pods.Items[i]) // The next round tries again.
				}
			}
		}
	}()
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	c := k.running[pod.UID]
	switch {
	case pod.DeletionTimestamp != nil:
		if c != nil {
			c.Stop()
		}
		return k.Client.Delete(ctx, pod, client.GracePeriodSeconds(0))
	case pod.Spec.NodeName == "":
		node := firstNode
		if owner := metav1.GetControllerOf(pod); owner.Kind == "DaemonSet" {
			node = pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
		}
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
		return k.Clientset.CoreV1().Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{})
	case c == nil:
		return k.start(ctx, pod)
	case pod.Status.Phase != corev1.PodPending:
		return nil
	case c.Exited():
		if pod.Status.Phase = corev1.PodSucceeded; c.Wait() != 0 {
			k.t.Errorf("pod %s failed:\n%s", pod.Name, c.Tail(10))
		}
	case c.ready(pod.Spec.Containers[0].ReadinessProbe):
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	default:
		return nil
	}
	return k.Client.Status().Update(ctx, pod)
}

func (k *kubelet) start(ctx context.Context, pod *corev1.Pod) error {
	spec, port := pod.Spec.Containers[0], testenv.FreePort(k.t)
	program, identity := path.Base(spec.Command[0]), testenv.Identity{Kubeconfig: k.Kubeconfig, Pod: pod}
	args := append(slices.Concat(spec.Command[1:], spec.Args), "-port="+strconv.Itoa(port))
	if strings.HasPrefix(program, "earmark") {
		identity, args = k.AsPod(k.t, pod), append(args, "-bind-address=127.0.0.1")
	}
	if program == "earmark-agent" {
		args = append(args, "-host-root=/")
	}
	if i := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == "config" }); i >= 0 {
		config, err := k.Clientset.CoreV1().ConfigMaps(pod.Namespace).Get(ctx, pod.Spec.Volumes[i].ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, text := range config.Data {
			file := filepath.Join(k.t.TempDir(), "config")
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				return err
			}
			args = append(args, "-config="+file)
		}
	}
	env := append(identity.Env(), "KUBERNETES_NAMESPACE="+pod.Namespace)
	k.running[pod.UID] = &container{testenv.Run(k.t, k.programs[program], append(args, "-kubeconfig="+identity.Kubeconfig), env...), port}
	return nil
}

func (c *container) ready(probe *corev1.Probe) bool {
	if probe == nil {
		return false
	}
	response, err := http.Get("http://" + testenv.Loopback(c.port) + probe.HTTPGet.Path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
