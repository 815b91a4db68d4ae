package scale

import (
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/results"
)

type figures = map[results.Figure]float64

// run is one invocation of the benchmark.
type run struct {
	output, kernels, profiles string
	// isolated says that this process has a network namespace of its own.
	isolated  bool
	quickLoad int
	setting   string
	// first has the earliest labelling of each fleet size, which later ones must equal, and earmark has Earmark's.
	first, earmark map[int]labelling
}

// labelling is what one controller's first pass left on the Nodes.
type labelling struct {
	by    results.Scenario
	nodes map[string]seenNode
}

// BenchmarkScale runs the scenarios that follow the test flags and "--". Each is a name, or name:nodes.
func BenchmarkScale(b *testing.B) {
	r := &run{first: map[int]labelling{}, earmark: map[int]labelling{}}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&r.output, "results", "", "`file` to append the results to")
	flags.StringVar(&r.kernels, "kernel-configs", "", "`folder` of real kernel configurations")
	flags.StringVar(&r.profiles, "profiles", "", "`folder` for the controller's CPU and heap profiles, which cost it a little")
	flags.IntVar(&r.quickLoad, "quick-load", 0, "copy most of NFD's objects straight into etcd, and in fleets above so many `nodes` send each FeatureSet once")
	flags.BoolVar(&r.isolated, "isolated", false, "this process has a network namespace of its own")
	testenv.Must(b, flags.Parse(flag.Args()))
	if flags.NArg() == 0 || r.output == "" {
		b.Skip("run make bench")
	}
	r.checkIsolation(b)

	scenarios := map[results.Scenario]func(*testing.B, results.Scenario, int){
		results.Earmark: r.withAgents, results.CEL: r.withAgents, results.Unshared: r.withAgents, results.Crowded: r.withAgents,
		results.Floor: r.floor, results.NFD: r.withWorkers, results.NFDLean: r.withWorkers, results.Agent: r.oneAgent,
	}
	var steps []func()
	for _, word := range flags.Args() {
		name, count, _ := strings.Cut(word, ":")
		scenario := results.Scenario(name)
		size, _ := strconv.Atoi(count)
		if scenarios[scenario] == nil || scenario != results.Agent && size < smallestFleet {
			b.Fatalf("scenario %q: want one of %v, and but for agent a colon and %d nodes or more", word, slices.Sorted(maps.Keys(scenarios)), smallestFleet)
		}
		steps = append(steps, func() {
			start := time.Now()
			b.Run(word, func(b *testing.B) { scenarios[scenario](b, scenario, size) })
			fmt.Printf("%s took %s\n", word, time.Since(start).Round(time.Second))
		})
	}
	for _, step := range steps {
		step()
	}
}

func (r *run) checkIsolation(b *testing.B) {
	links, err := net.Interfaces()
	testenv.Must(b, err)
	connected := slices.ContainsFunc(links, func(l net.Interface) bool { return l.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp })
	if r.isolated = r.isolated && !connected; !r.isolated && os.Getenv("NFD_BIN") != "" {
		b.Fatal("NFD listens on every address, so it runs only in a network namespace with nothing but loopback, and unshare could not make one")
	}
}

// start returns a fresh control plane with the chart's RBAC, and those CRDs or else the chart's.
func (r *run) start(b *testing.B, apiServerArgs []string, crds ...string) *testenv.Cluster {
	c := testenv.Start(b, testenv.Options{APIServerArgs: apiServerArgs, EtcdArgs: []string{"--quota-backend-bytes=8589934592"}})
	c.InstallCRDs(b, crds...)
	c.InstallChart(b)
	version, err := c.Clientset.Discovery().ServerVersion()
	testenv.Must(b, err)
	r.setting = fmt.Sprintf("Kubernetes %s on %d cores", version.GitVersion, runtime.NumCPU())
	return c
}

func (r *run) save(b *testing.B, result results.Result) {
	result.Ended = time.Now().UTC().Truncate(time.Second)
	testenv.Must(b, results.Append(r.output, result))
	fmt.Printf("%s, %d nodes, %s\n", result.Scenario, result.Nodes, result.Setting)
	for _, name := range slices.Sorted(maps.Keys(result.Figures)) {
		fmt.Printf("  %-26s%12.2f\n", name, result.Figures[name])
	}
}

// withAgents measures Earmark's controller and agents.
func (r *run) withAgents(b *testing.B, scenario results.Scenario, size int) {
	s := r.newSite(b, r.start(b, nil), size, fleet.Options{Unshared: scenario == results.Unshared})
	a := &agents{site: s}
	s.publisher, s.serverSpared = a, r.quickLoad > 0 && size > r.quickLoad
	if s.serverSpared {
		a.sentSets = &sync.Map{}
	}
	s.Apply(b, fleet.Rules)
	if scenario == results.CEL {
		s.Apply(b, fleet.CELRules)
	}
	if scenario == results.Crowded {
		s.Apply(b, fleet.MoreRules())
		s.Apply(b, fleet.Groups(testenv.Namespace))
	}
	s.load()
	r.measure(s, scenario, r.earmarkController(s))
}

// withWorkers measures NFD's master, and then Earmark's controller on the same objects.
func (r *run) withWorkers(b *testing.B, scenario results.Scenario, size int) {
	master := repo.NFD(b, "nfd-master")
	s := r.newSite(b, r.start(b, nil, repo.NFD(b, "crds")), size, fleet.Options{NoKernelConfig: scenario == results.NFDLean})
	s.publisher = &workers{site: s, copying: r.quickLoad > 0}
	if r.quickLoad > 0 {
		s.setting += ", NFD's objects copied straight into etcd"
	}
	s.Apply(b, fleet.Rules)
	s.load()
	r.measure(s, scenario, controller{start: func() *testenv.Process {
		args := []string{"-kubeconfig", s.Kubeconfig, "-port", strconv.Itoa(testenv.FreePort(b)), "-nfd-api-parallelism", "100"}
		return testenv.Run(b, master, args, append(s.Env(), "NODE_NAME="+fleet.Name(0))...)
	}})
	if scenario == results.NFD {
		s.reset()
		r.measure(s, results.Workers, r.earmarkController(s))
	}
}

// compare fails unless the labels equal those of the first scenario of that size, whose name it returns.
func (r *run) compare(b *testing.B, got labelling) results.Scenario {
	if got.by == results.Unshared || got.by == results.NFDLean || got.by == results.Crowded {
		return "" // They have other features or rules.
	}
	want, ok := r.first[len(got.nodes)]
	if !ok {
		r.first[len(got.nodes)] = got
		return ""
	}
	common := func(n seenNode) map[string]string {
		labels := n.labels.Map()
		maps.DeleteFunc(labels, func(name, _ string) bool { return strings.HasPrefix(name, celPrefix) })
		return labels
	}
	for name, node := range got.nodes {
		if mine, theirs := common(node), common(want.nodes[name]); !maps.Equal(mine, theirs) {
			b.Fatalf("the labels of %s differ (-%s +%s):\n%s", name, want.by, got.by, cmp.Diff(theirs, mine))
		}
	}
	return want.by
}
