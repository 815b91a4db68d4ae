package topology

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/testenv"
)

// startExporter runs the real program on a new Node, and returns its port.
func startExporter(t testing.TB, c *testenv.Cluster, node, root string, args ...string) (*testenv.Process, int) {
	c.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: "+node+"}}")
	as, port := c.AsPodOn(t, "topology", node), testenv.FreePort(t)
	args = append(args, "--host-root", root, "-config", filepath.Join(root, "updater.conf"),
		"-kubeconfig", as.Kubeconfig, "-bind-address=127.0.0.1", "-port", strconv.Itoa(port))
	return testenv.Run(t, testenv.Build(t, "earmark-topology"), args, append(as.Env(), "NODE_ADDRESS=")...), port
}

func awaitPage(t testing.TB, port int, path, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		response, err := http.Get("http://" + testenv.Loopback(port) + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if got := response.Status + " " + string(body); err == nil && !strings.Contains(got, want) {
			return fmt.Errorf("%s gave %s, want %s", path, got, want)
		}
		return err
	})
}

func testProgram(t *testing.T, c *testenv.Cluster) {
	h := large()
	root := h.write(t)
	process, port := startExporter(t, c, "large", root, "-sleep-interval=0")
	awaitPage(t, port, "/readyz", "503 Service Unavailable the topology is stale: asking the kubelet")
	awaitPage(t, port, "/healthz", "200 OK")
	k := startKubelet(t, root, h)
	awaitPage(t, port, "/readyz", "200 OK")
	awaitPage(t, port, "/metrics", "\nnfd_topology_updater_scan_errors_total ")
	awaitPage(t, port, "/metrics", "\nnfd_topology_updater_build_info{version=")
	testenv.Must(t, shows(c, "large", "cpu=64/64/12 example.com/gpu=1/1/1 example.com/nic=128/128/102"))
	h.pods = nil
	k.become(h)
	testenv.Eventually(t, func() error { return shows(c, "large", "cpu=64/64/64") })
	if code := process.Stop(); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}

	once, _ := startExporter(t, c, "once", root, "-oneshot", "-sleep-interval=0")
	if code := once.Wait(); code != 0 {
		t.Errorf("exit code %d with -oneshot", code)
	}
	testenv.Must(t, shows(c, "once", "cpu=64/64/64"))
}

func TestWithoutACluster(t *testing.T) {
	for _, name := range []string{"NODE_ADDRESS", "KUBECONFIG", "KUBERNETES_SERVICE_HOST"} {
		t.Setenv(name, "")
	}
	for _, test := range []struct {
		name, file, text, arg, want string
	}{
		{name: "prints the object", want: `{"name":"cpu","capacity":"8","allocatable":"6","available":"4"}`},
		{name: "a kernel without NUMA", file: "sys/devices/system/cpu/online", text: "0-3\n", want: `"costs":[{"name":"node-0","value":10}],"resources":[{"name":"cpu","capacity":"4"`},
		{name: "a bad exclude list", file: "updater.conf", text: "excludeList:\n  '*': {cpu: 1}\n", want: `updater.conf:2: excludeList`},
		{name: "bad distances", file: "sys/devices/system/node/node1/distance", text: "10\n", want: "node1/distance: 1 distances for 2 NUMA nodes"},
		{name: "a bad CPU list", file: "sys/devices/system/node/node1/cpulist", text: "x\n", want: "node1/cpulist: "},
		{name: "an endless CPU list", file: "sys/devices/system/node/node1/cpulist", text: "0-4000000000\n", want: "node1/cpulist: it lists more than 32768 CPUs"},
		{name: "no kubelet configuration", arg: "-kubelet-config-uri=file://ROOT/none.yaml", want: "none.yaml: no such file"},
		{name: "plain HTTP", arg: "-kubelet-config-uri=http://kubelet.invalid/configz", want: "is neither https://HOST/PATH nor file:///PATH"},
		{name: "a negative interval", arg: "-sleep-interval=-1s", want: "-sleep-interval must not be negative"},
	} {
		t.Run(test.name, func(t *testing.T) {
			h := twoSockets()
			if test.file != "" {
				h.files = map[string]string{test.file: test.text}
			}
			root := h.write(t)
			if strings.HasSuffix(test.file, "cpu/online") {
				testenv.Must(t, os.RemoveAll(filepath.Join(root, "sys/devices/system/node")))
			}
			startKubelet(t, root, h)
			var out bytes.Buffer
			err := Run(t.Context(), []string{"-oneshot", "-no-publish", "-host-root", root, "-config", filepath.Join(root, "updater.conf"),
				strings.ReplaceAll(test.arg, "ROOT", root)}, &out)
			if got := fmt.Sprint(out.String(), err); !strings.Contains(got, test.want) {
				t.Errorf("got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestDefaultsFollowTheHostRoot(t *testing.T) {
	o := parseOptions(t, "--host-root=/host", "-kubelet-state-dir=")
	reader, err := o.policyReader("2001:db8::1", nil)
	testenv.Must(t, err)
	got := strings.Join([]string{o.socket, reader.File, reader.Configz.CertificateFile, reader.Configz.URL}, " ")
	want := "/host/var/lib/kubelet/pod-resources/kubelet.sock /host/var/lib/kubelet/config.yaml /host/var/lib/kubelet/pki/kubelet.crt https://[2001:db8::1]:10250/configz"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
