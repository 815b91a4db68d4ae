package agent_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/agent"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/source/local"
	"earmark.dev/earmark/internal/testenv"
)

const gpuLabel = "feature.node.kubernetes.io/pci-0302_10de.present"

// machine is a fixture host with a Node, and a watch that sees every version of its NodeFeature.
type machine struct {
	*hosttest.Host
	t        testing.TB
	node     *corev1.Node
	identity testenv.Identity
	port     int
	versions watch.Interface
}

func newMachine(t testing.TB, cluster *testenv.Cluster, name string) *machine {
	m := &machine{Host: hosttest.New(t), t: t, node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, port: testenv.FreePort(t)}
	testenv.Must(t, cluster.Client.Create(t.Context(), m.node))
	m.identity = cluster.AsPodOn(t, "agent", name)
	var err error
	m.versions, err = cluster.Client.Watch(t.Context(), new(nfdv1.NodeFeatureList), client.MatchingFields{"metadata.name": name})
	testenv.Must(t, err)
	t.Cleanup(m.versions.Stop)
	return m
}

func (m *machine) start(args ...string) *testenv.Process {
	common := []string{"-kubeconfig", m.identity.Kubeconfig, "--host-root", m.Root, "-config=", "-custom-dir=", "-bind-address=127.0.0.1", "-port", strconv.Itoa(m.port)}
	return testenv.Run(m.t, testenv.Build(m.t, agent.Program), append(common, args...), append(m.identity.Env(), "NODE_NAME="+m.node.Name)...)
}

type condition func(*nfdv1.NodeFeature) bool

func has(label string) condition {
	return func(o *nfdv1.NodeFeature) bool { return o.Spec.Labels[label] != "" }
}

func holds(text string) condition {
	return func(o *nfdv1.NodeFeature) bool {
		return strings.Contains(o.Annotations[earmark.UnreadableAnnotation], text)
	}
}

func not(c condition) condition { return func(o *nfdv1.NodeFeature) bool { return !c(o) } }

// until waits for a version that meets goal. Each version on the way must meet all of meanwhile.
func (m *machine) until(goal condition, meanwhile ...condition) *nfdv1.NodeFeature {
	m.t.Helper()
	for limit := time.After(testenv.Patience); ; {
		select {
		case <-limit:
			m.t.Fatal("the NodeFeature never got there")
		case event := <-m.versions.ResultChan():
			object, ok := event.Object.(*nfdv1.NodeFeature)
			if !ok {
				m.t.Fatalf("the watch gave %v", event)
			}
			for i, c := range meanwhile {
				if !c(object) {
					m.t.Fatalf("condition %d failed with labels %v and annotations %v", i, object.Spec.Labels, object.Annotations)
				}
			}
			if goal(object) {
				return object
			}
		}
	}
}

func (m *machine) serves(path string, status int, texts ...string) {
	m.t.Helper()
	testenv.Eventually(m.t, func() error {
		response, err := http.Get("http://" + testenv.Loopback(m.port) + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		for _, text := range texts {
			if response.StatusCode != status || !strings.Contains(string(body), text) {
				return fmt.Errorf("%s gave %s without %q: %s", path, response.Status, text, body)
			}
		}
		return err
	})
}

func TestAgent(t *testing.T) {
	cluster := testenv.Start(t, testenv.Options{})
	cluster.InstallCRDs(t)
	cluster.InstallChart(t)

	t.Run("features.d, with no polling", func(t *testing.T) {
		m := newMachine(t, cluster, "files")
		process := m.start("-options", "core: {sleepInterval: 0s}")
		m.until(has("feature.node.kubernetes.io/kernel-version.full"))
		m.serves("/readyz", http.StatusOK, "ok")
		m.serves("/metrics", http.StatusOK, "nfd_worker_build_info{version=", `nfd_worker_feature_discovery_duration_seconds_count{node="files"}`)

		m.Write(local.Dir+"/a", "first\nsecond")
		if origins := m.until(has("second")).Annotations[earmark.OriginsAnnotation]; origins != `{"features.d/a":["first","second"]}` {
			t.Errorf("origins are %s", origins)
		}
		// The gap is short, since a loaded machine stretches it. The folder's own tests have a clock.
		rewrite := func(text string) {
			testenv.Must(t, os.Truncate(m.Path(local.Dir+"/a"), 0))
			time.Sleep(100 * time.Millisecond)
			testenv.Must(t, os.WriteFile(m.Path(local.Dir+"/a"), []byte(text), 0o644))
		}
		expiry := time.Now().Add(time.Hour).Format(time.RFC3339)
		rewrite("first\nsecond\n# +expiry-time=" + expiry + "\nthird\n")
		m.until(has("third"), has("first"), has("second"))
		rewrite("first\nsecond\n# +expiry-time=" + time.Now().Add(1500*time.Millisecond).Format(time.RFC3339Nano) + "\nthird\n")
		m.until(not(has("third")), has("first"), has("second"))

		testenv.Must(t, os.Rename(m.Path(local.Dir), m.Path(local.Dir+".old")))
		m.Write(local.Dir+"/a", "first")
		m.until(not(has("second")), has("first"))
		m.Remove(local.Dir + "/a")
		m.until(not(has("first")))
		if code := process.Stop(); code != 0 {
			t.Errorf("it exited with %d", code)
		}
	})

	t.Run("a failed read holds, and a device that has gone goes", func(t *testing.T) {
		m := newMachine(t, cluster, "devices")
		m.AddGPUs(1)
		process := m.start("-options", "core: {sleepInterval: 1s}")
		m.until(has(gpuLabel))
		repair := m.Break(hosttest.PCIDir(hosttest.GPU(0).Address) + "/vendor")
		m.until(holds(`"pci-"`), has(gpuLabel))

		process.Kill()
		m.start("-options", "core: {sleepInterval: 1s}")
		m.until(not(has(gpuLabel)), holds(`"pci-"`), holds(`"pci.device"`))
		repair()
		m.until(has(gpuLabel))
		m.RemovePCI(hosttest.GPU(0).Address)
		m.until(func(o *nfdv1.NodeFeature) bool { return !has(gpuLabel)(o) && !holds("pci")(o) })
	})

	t.Run("alive but not ready while refused", func(t *testing.T) {
		m := newMachine(t, cluster, "refused")
		m.identity = cluster.As(t, "agent")
		m.start()
		m.serves("/readyz", http.StatusServiceUnavailable, "not bound to a pod")
		m.serves("/healthz", http.StatusOK, "ok")
	})

	t.Run("oneshot leaves an object that only the Node takes away", func(t *testing.T) {
		m := newMachine(t, cluster, "once")
		if code := m.start("-oneshot", "-feature-sources=all,fake", "--label-sources", "fake").Wait(); code != 0 {
			t.Fatalf("it exited with %d", code)
		}
		object := m.until(has("feature.node.kubernetes.io/fake-fakefeature1"))
		if owners := object.OwnerReferences; len(object.Spec.Labels) != 3 || len(owners) != 1 || owners[0].UID != m.node.UID {
			t.Errorf("labels are %v and owners %v", object.Spec.Labels, owners)
		}
		if testing.Short() {
			return
		}
		cluster.StartControllerManager(t, "garbagecollector")
		testenv.Must(t, cluster.Client.Delete(t.Context(), m.node))
		testenv.Eventually(t, func() error {
			if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
				return errors.Join(errors.New("the NodeFeature outlives its Node"), err)
			}
			return nil
		})
	})
}

func TestCommandLine(t *testing.T) {
	t.Setenv("NODE_NAME", "")
	root := hosttest.New(t).Root
	for args, want := range map[string]string{
		"-oneshot -no-publish":                      "0 <nil>",
		"-oneshot -options core: {noPublish: true}": "0 <nil>",
		"-version":                  "0 done",
		"extra":                     `2 unexpected argument "extra"`,
		"-feature-gates Bogus=true": `2 invalid value "Bogus=true"`,
		"-owner-refs node,job":      `1 flags: core.ownerRefs: "job" is not node, pod or ds`,
		"-host-root " + filepath.Join(root, "proc/meminfo"): "1 host root: ",
		"-oneshot": "1 set NODE_NAME",
		"-host-root " + filepath.Join(root, "gone"): "1 host root: ",
	} {
		err := agent.Run(t.Context(), append([]string{"-config=", "-custom-dir=", "-host-root", root}, strings.SplitN(args, " ", 3)...), io.Discard)
		if got := fmt.Sprint(daemon.ExitCode(err), " ", err); !strings.HasPrefix(got, want) {
			t.Errorf("for %q got %q, want %q", args, got, want)
		}
	}
}

func TestTheBinaryStaysSmall(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "earmark.dev/earmark/cmd/earmark-agent").Output()
	testenv.Must(t, err)
	if !strings.Contains(string(out), "k8s.io/client-go/rest\n") {
		t.Fatalf("the list lacks the REST client: %s", out)
	}
	for _, heavy := range []string{"sigs.k8s.io/controller-runtime", "github.com/google/cel-go", "k8s.io/client-go/kubernetes", "k8s.io/api/apps", "k8s.io/kubernetes"} {
		if strings.Contains(string(out), "\n"+heavy) {
			t.Errorf("the agent links %s", heavy)
		}
	}
}
