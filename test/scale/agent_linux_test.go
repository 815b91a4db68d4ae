package scale

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/types"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/results"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
  - {level: None, users: ["system:apiserver"]}
  - {level: Metadata}`

// nodeProgram is a real agent or worker.
type nodeProgram struct {
	scenario results.Scenario
	user     string
	process  *testenv.Process
	figures  figures
}

// oneAgent runs the real agent, and NFD's worker beside it, on this machine through an idle minute.
// It then times changes on a fixture host.
func (r *run) oneAgent(b *testing.B, _ results.Scenario, _ int) {
	policy, audit := filepath.Join(b.TempDir(), "policy.yaml"), filepath.Join(b.TempDir(), "audit.log")
	testenv.Must(b, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	s := r.newSite(b, r.start(b, []string{"--audit-policy-file=" + policy, "--audit-log-path=" + audit}), 3, fleet.Options{})
	withNFD := os.Getenv("NFD_BIN") != ""
	if withNFD {
		s.InstallCRDs(b, repo.NFD(b, "crds"))
	}
	s.Apply(b, fleet.Rules)
	r.earmarkController(s).start()

	options := "{}"
	if files, _ := os.ReadDir(r.kernels); len(files) > 0 {
		options = fmt.Sprintf(`{"sources": {"kernel": {"kconfigFile": %q}}}`, filepath.Join(r.kernels, files[0].Name()))
	}
	agent := &nodeProgram{results.Agent, account("agent"), s.startNodeProgram(0, false, "-options", options), figures{}}
	programs := []*nodeProgram{agent}
	if withNFD {
		programs = append(programs, &nodeProgram{results.NFDWorker, "admin", s.startNodeProgram(1, true, "-options", options), figures{}})
	}
	time.Sleep(2 * time.Second) // Start-up ends with more than the first write.

	before := requestsByUser(b, audit)
	if before[agent.user] == 0 || before[account("controller")] == 0 {
		b.Fatalf("the audit log does not show the programs' first requests: %v", before)
	}
	for _, p := range programs {
		p.figures[results.StartCPUMillis] = millis(cpu(b, p.process))
	}
	time.Sleep(time.Minute)
	after := requestsByUser(b, audit)
	for _, p := range programs {
		p.figures[results.IdleCPUMillis] = millis(cpu(b, p.process)) - p.figures[results.StartCPUMillis]
		now := status(b, p.process)
		p.figures[results.ResidentMiB], p.figures[results.MappedMiB], p.figures[results.PeakMiB] = mebibytes(now.VmRSS), mebibytes(now.RssFile), mebibytes(now.VmHWM)
		p.figures[results.IdleRequests] = after[p.user] - before[p.user]
		p.process.Kill()
	}
	agent.figures[results.ControllerIdle] = after[account("controller")] - before[account("controller")]

	r.timeHostChanges(s, agent.figures)
	for _, p := range programs {
		r.save(b, results.Result{Scenario: p.scenario, Nodes: 1, Setting: s.setting, Figures: p.figures})
	}
}

func account(component string) string {
	return "system:serviceaccount:" + testenv.Namespace + ":" + testenv.Release + "-" + component
}

// startNodeProgram registers node i, and returns once its program has published and the Node is labelled.
func (s *site) startNodeProgram(i int, nfd bool, args ...string) *testenv.Process {
	s.register(i)
	pod, program := s.AsPodOn(s.b, "agent", fleet.Name(i)), testenv.Build(s.b, "earmark-agent")
	if nfd {
		pod.Kubeconfig, program = s.Kubeconfig, repo.NFD(s.b, "nfd-worker")
	} else {
		args = append(args, "-bind-address", "127.0.0.1")
	}
	process := testenv.Run(s.b, program, append(args, "-kubeconfig", pod.Kubeconfig, "-port", strconv.Itoa(testenv.FreePort(s.b))), pod.Env()...)
	testenv.Eventually(s.b, func() error {
		return s.Client.Get(context.Background(), types.NamespacedName{Namespace: testenv.Namespace, Name: fleet.Name(i)}, &nfdv1.NodeFeature{})
	})
	s.nodes.await(s.b, []string{fleet.Name(i)}, having(fleet.RulesLabel))
	return process
}

func requestsByUser(b *testing.B, auditLog string) map[string]float64 {
	text, err := os.ReadFile(auditLog)
	testenv.Must(b, err)
	counts := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		var event struct{ User struct{ Username string } }
		testenv.Must(b, json.Unmarshal([]byte(line), &event))
		counts[event.User.Username]++
	}
	return counts
}

// timeHostChanges takes the median of five times from a change on the host to its label.
func (r *run) timeHostChanges(s *site, into figures) {
	const node, featuresD = 2, "etc/kubernetes/node-feature-discovery/features.d/"
	host := hosttest.New(s.b)
	host.Mkdir(featuresD)
	s.startNodeProgram(node, false, "-host-root", host.Root)
	timeFive := func(change func(n int) (label string)) float64 {
		var times []time.Duration
		for n := range 5 {
			time.Sleep(time.Second) // Each is a change of its own, not part of a burst.
			start := time.Now()
			label := fleet.Domain + change(n)
			times = append(times, s.nodes.await(s.b, []string{fleet.Name(node)}, having(label)).Sub(start))
		}
		return millis(median(times))
	}
	into[results.FeatureFileMillis] = timeFive(func(n int) string {
		name := "file-" + strconv.Itoa(n)
		host.Write(featuresD+name, name)
		return name
	})
	if !r.isolated {
		fmt.Println("Device events are not timed: announcing one needs a network namespace of its own")
		return
	}
	into[results.DeviceMillis] = timeFive(func(n int) string {
		device := hosttest.GPU(n)
		device.Vendor = "100" + strconv.Itoa(n)
		host.AddPCI(device)
		announce(s.b, strings.TrimPrefix(hosttest.PCIDir(device.Address), "sys"))
		return "pci-" + device.Class + "_" + device.Vendor + ".present"
	})
}

// announce has the kernel send the event for a new PCI device, to listeners in this network namespace only.
func announce(b *testing.B, path string) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_KOBJECT_UEVENT)
	testenv.Must(b, err)
	defer unix.Close(fd)
	event := "add@" + path + "\x00ACTION=add\x00DEVPATH=" + path + "\x00SUBSYSTEM=pci\x00"
	message, err := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + len(event)), Type: unix.NLMSG_MIN_TYPE, Flags: unix.NLM_F_REQUEST})
	testenv.Must(b, err)
	testenv.Must(b, unix.Sendto(fd, append(message, event...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}))
}
