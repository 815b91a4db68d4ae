package askcmd_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

func TestCommands(t *testing.T) {
	w := newWorld(t, testenv.Options{})
	// Each group returns only when its parallel scripts have.
	t.Run("scripts", func(t *testing.T) { runScripts(t, w) })
	t.Run("plan predicts the controller", func(t *testing.T) { checkPredictions(t, w) })
}

// runScripts gives each script twelve nodes and a running controller. With UPDATE_GOLDEN=1 it rewrites the pinned output.
func runScripts(t *testing.T, w *world) {
	var turn sync.Mutex
	params := testscript.Params{
		Dir: filepath.Join("testdata", "script"), UpdateScripts: os.Getenv("UPDATE_GOLDEN") != "",
		Setup: func(env *testscript.Env) error {
			turn.Lock()
			env.Defer(turn.Unlock)
			env.Setenv("KUBECONFIG", w.Kubeconfig)
			env.Setenv("EARMARK", w.binary)
			env.Setenv("CRDS", repo.Path(t, "charts", "earmark", "crds"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){},
	}
	if testing.Short() {
		params.Files, params.Dir = []string{filepath.Join(params.Dir, "plan.txtar"), filepath.Join(params.Dir, "status.txtar")}, ""
	}
	for name, do := range scriptCommands(w) {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) { do(script{t, ts}, args) }
	}
	testscript.Run(t, params)
}

// script sends a helper's failure to the script that called it.
type script struct {
	*testing.T
	ts *testscript.TestScript
}

func (s script) Fatalf(format string, args ...any) { s.ts.Fatalf(format, args...) }

func scriptCommands(w *world) map[string]func(script, []string) {
	ctx := context.Background()
	exits := func(s script, want int, args []string) {
		stdout, stderr, code := w.run(s, s.ts.MkAbs("."), []string{"KUBECONFIG=" + s.ts.Getenv("KUBECONFIG")}, args...)
		fmt.Fprint(s.ts.Stdout(), timestamp.ReplaceAllString(strings.ReplaceAll(stdout, w.version, "v1.0.0"), "2027-03-01T09:30:00Z"))
		fmt.Fprint(s.ts.Stderr(), stderr)
		if code != want {
			s.Fatalf("exit code %d, want %d", code, want)
		}
	}
	return map[string]func(script, []string){
		"earmark": func(s script, args []string) { exits(s, 0, args) },
		// exits CODE earmark ARGUMENTS
		"exits": func(s script, args []string) {
			code, err := strconv.Atoi(args[0])
			testenv.Must(s, err)
			exits(s, code, args[2:])
		},
		// until PATTERN earmark ARGUMENTS waits for an answer that takes the controller some time.
		"until": func(s script, args []string) {
			testenv.Eventually(s, func() error {
				if stdout, stderr, _ := w.run(s, s.ts.MkAbs("."), nil, args[2:]...); !regexp.MustCompile(args[0]).MatchString(stdout) {
					return fmt.Errorf("no match in:\n%s%s", stdout, stderr)
				}
				return nil
			})
		},
		// fleet FLAGS begins a script: four GPU nodes, of which one has lost a GPU, eight others, and the controller.
		"fleet": func(s script, args []string) {
			w.clear(s)
			for i := range 12 {
				name, pool, gpus := fmt.Sprintf("cpu-%d", i-3), "general", 0
				if i < 4 {
					name, pool, gpus = fmt.Sprintf("gpu-%d", i+1), "training", 8-i/3
				}
				testenv.Must(s, w.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": pool}}}))
				testenv.Must(s, w.publish(name, machine(name, gpus), nil))
			}
			w.start(s, args...)
		},
		"start":  func(s script, args []string) { w.start(s, args...) },
		"halt":   func(script, []string) { w.stop() },
		"settle": func(s script, _ []string) { w.settle(s) },
		"apply": func(s script, args []string) {
			w.Apply(s, strings.ReplaceAll(s.ts.ReadFile(args[0]), "$NOW", time.Now().UTC().Format(time.RFC3339)))
		},
		"crds": func(s script, args []string) { w.InstallCRDs(s, s.ts.MkAbs(args[0])) },
		// delete KIND NAME and patch KIND NAME JSON are for Nodes and NodeFeatures.
		"delete": func(s script, args []string) { testenv.Must(s, w.Client.Delete(ctx, named(s, args))) },
		"patch": func(s script, args []string) {
			testenv.Must(s, w.Client.Patch(ctx, named(s, args), client.RawPatch(types.MergePatchType, []byte(args[2]))))
		},
		// as NAME goes on as the service account earmark-NAME.
		"as": func(s script, args []string) { s.ts.Setenv("KUBECONFIG", w.As(s, args[0]).Kubeconfig) },
		// unchanged earmark ARGUMENTS fails if the command's run changes any Node.
		"unchanged": func(s script, args []string) {
			before := w.nodes(s)
			exits(s, 0, args[1:])
			if !slices.EqualFunc(before, w.nodes(s), func(a, b corev1.Node) bool { return a.ResourceVersion == b.ResourceVersion }) {
				s.Fatalf("a Node was written")
			}
		},
	}
}

func named(s script, args []string) client.Object {
	versions := map[string]string{"Node": "v1", "NodeFeature": "nfd.k8s-sigs.io/v1alpha1", "CustomResourceDefinition": "apiextensions.k8s.io/v1"}
	return testenv.Decode(s, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}}", versions[args[0]], args[0], args[1], testenv.Namespace))[0]
}

// machine is a small report. Its kernel configuration is large enough to go in a shared set.
func machine(name string, gpus int) report.Report {
	type values = map[string]string
	config := values{"NO_HZ": "y"}
	for i := range 10 {
		config[fmt.Sprintf("OPTION_%d", i)] = strings.Repeat("m", 100)
	}
	devices := []values{{"class": "0200", "vendor": "15b3", "device": "101d"}, {"class": "0300", "vendor": "102b", "device": "0536"}}
	for range gpus {
		devices = append(devices, values{"class": "0302", "vendor": "10de", "device": "2330"})
	}
	product, memory, labels := "PowerEdge R660", "251", values{policy.DefaultPrefix + "kernel-version.major": "6"}
	if gpus > 0 {
		product, memory, labels[policy.DefaultPrefix+"pci-0302_10de.present"] = "PowerEdge XE9680", "2015", "true"
	}
	r := report.Report{Labels: labels, Features: feature.Map{
		"cpu.cpuid":      feature.Flags("AVX2", "AVX512F"),
		"cpu.model":      feature.Attributes(values{"vendor_id": "Intel", "family": "6", "id": "143"}),
		"cpu.topology":   feature.Attributes(values{"socket_count": "2"}),
		"kernel.config":  feature.Attributes(config),
		"kernel.version": feature.Attributes(values{"major": "6", "minor": "8"}),
		"memory.total":   feature.Attributes(values{"gib": memory}),
		"pci.device":     feature.Instances(devices...),
		"system.dmiid":   feature.Attributes(values{"sys_vendor": "Dell Inc.", "product_name": product}),
		"system.name":    feature.Attributes(values{"nodename": name}),
	}}
	if name == "gpu-4" {
		r.Features["kernel.version"] = feature.Attributes(values{"major": "6", "minor": "1"})
		r.Labels["rack"], r.Origins = "b7", values{"rack": report.FileOrigin + "site"}
	}
	return r
}
