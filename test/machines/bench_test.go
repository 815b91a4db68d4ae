package machines

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

//nolint:gochecknoglobals // go test parses flags before any benchmark runs.
var (
	machineCount = flag.Int("machines", 2000, "Machines in all")
	clusterCount = flag.Int("clusters", 4, "workload clusters, each with an API server of its own")
)

const (
	note     = "node.cluster.x-k8s.io/note"
	idleTime = 30 * time.Second
)

// site is a workload cluster and its Machines.
type site struct {
	*testenv.Cluster
	object *clusterv1.Cluster
	check  *clusterv1.MachineHealthCheck
	names  []string
}

type fleet struct {
	*testing.B
	mgmt  management.Cluster
	sites []*site
	// failed counts the Nodes of each site that have been made to fail.
	failed int
}

// BenchmarkFleet fails if it misses a target.
func BenchmarkFleet(b *testing.B) {
	if *clusterCount < 2 || *machineCount < 20**clusterCount {
		b.Fatal("needs at least 2 clusters, and 20 Machines for each")
	}
	f := &fleet{B: b, mgmt: management.Start(b)}
	var doomed *management.Proxy
	for i := range *clusterCount {
		s := &site{Cluster: testenv.Start(b, testenv.Options{})}
		way := s.Identity
		if i == 0 {
			doomed = management.NewProxy(b, way)
			way = doomed.Identity
		}
		s.object = f.mgmt.AddCluster(b, "fleet", "cluster-"+strconv.Itoa(i), way)
		f.fill(s, *machineCount / *clusterCount)
		f.sites = append(f.sites, s)
	}

	testenv.Build(b, "earmark")
	start := time.Now()
	process, port := f.mgmt.Run(b, "-leader-elect")
	metric := func(prefix string) float64 {
		value, err := management.Metric(port, prefix)
		testenv.Must(b, err)
		return value
	}
	f.awaitSettled(port)
	b.ReportMetric(time.Since(start).Seconds(), "first-sync-s")

	time.Sleep(2 * time.Second)
	writes, versions := metric("earmark_machines_writes_total"), f.versions()
	time.Sleep(idleTime)
	f.report("idle-writes", metric("earmark_machines_writes_total")-writes+metric("earmark_machines_failures_total"), 0)
	if f.versions() != versions {
		b.Error("an object changed while idle")
	}

	f.measure("", f.sites[1:])

	// The dead cluster accepts requests and never answers, while all of its Machines want a write and a verdict.
	doomed.Set(management.Silent)
	for _, name := range f.sites[0].names {
		f.annotate(name, `"`+note+`":"lost","`+clusterv1.RemediateMachineAnnotation+`":""`)
	}
	f.measure("one-dead-", f.sites[1:])
	dead := f.sites[0]
	management.Await(b, f.mgmt.Client, dead.object, func() bool {
		return management.Condition(dead.object, machines.ConnectedCondition) == "False/Unreachable"
	})
	testenv.Eventually(b, func() error {
		if marks, want := metric("earmark_machines_marks_total"), float64(f.failed*(len(f.sites)-1)); marks != want {
			return fmt.Errorf("%v Machines were marked, and %v failed where they could be seen", marks, want)
		}
		return nil
	})

	proc, err := procfs.NewProc(process.PID())
	testenv.Must(b, err)
	status, err := proc.NewStatus()
	testenv.Must(b, err)
	f.report("peak-MiB", float64(status.VmHWM)/(1<<20), 150)
	b.Logf("of which the program's file: %d MiB; next collection at %.0f MiB of heap", status.RssFile>>20, metric("go_memstats_next_gc_bytes")/(1<<20))
	b.ReportMetric(metric("process_cpu_seconds_total"), "cpu-s")
	b.ReportMetric(0, "ns/op")
}

// report also logs, as a benchmark that fails prints no metrics.
func (f *fleet) report(unit string, value, most float64) {
	f.ReportMetric(value, unit)
	if f.Logf("%s: %.1f", unit, value); value > most {
		f.Errorf("%s is above its target of %v", unit, most)
	}
}

// fill creates a pool with a check and scale from zero. Its Nodes are the size of discovered ones.
func (f *fleet) fill(s *site, count int) {
	md := management.NewDeployment(s.object, s.object.Name)
	md.Annotations[v1alpha1.ScaleFromZeroAnnotation] = "true"
	ms := management.NewSet(md, s.object.Name)
	s.check = management.NewCheck(s.object, s.object.Name)
	management.Create(f, f.mgmt.Client, md, ms, s.check)
	var creators errgroup.Group
	creators.SetLimit(8)
	for i := range count {
		name := fmt.Sprintf("%s-%d", s.object.Name, i)
		s.names = append(s.names, name)
		creators.Go(func() error { return s.Client.Create(f.Context(), discoveredNode(name, i)) })
		creators.Go(func() error {
			m := management.Join(management.NewMachine(s.object, name), ms)
			m.Labels["node-role.kubernetes.io/worker"], m.Annotations[note] = "", name
			if err := f.mgmt.Client.Create(f.Context(), m); err != nil {
				return err
			}
			for _, kind := range []string{"Available", "Ready", "UpToDate", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady", "Deleting"} {
				capi.Set(m, kind, metav1.ConditionTrue, capi.Notice{Reason: kind}, time.Now())
			}
			return f.mgmt.Client.Status().Update(f.Context(), m)
		})
	}
	testenv.Must(f, creators.Wait())
}

func discoveredNode(name string, index int) *corev1.Node {
	node := management.NewNode(name)
	var tracked []string
	for i := range 100 {
		tracked = append(tracked, fmt.Sprintf("cpu-cpuid.FEATURE%d", i+index%10))
		node.Labels["feature.node.kubernetes.io/"+tracked[i]] = "true"
	}
	node.Annotations["nfd.node.kubernetes.io/feature-labels"] = strings.Join(tracked, ",")
	for i := range 30 {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("example.com/team/image-%d@sha256:%064d", i, i)}})
	}
	return node
}

func (f *fleet) awaitSettled(port int) {
	total := float64(len(f.sites) * len(f.sites[0].names))
	// One wait for each tenth, so that a large fleet has time.
	for tenth := 1.0; tenth <= 10; tenth++ {
		testenv.Eventually(f, func() error {
			nodes, err := management.Metric(port, `earmark_machines_writes_total{kind="Node"}`)
			if err == nil && nodes < total*tenth/10 {
				return fmt.Errorf("%v Nodes are synced", nodes)
			}
			return err
		})
	}
	for _, s := range f.sites {
		testenv.Eventually(f, func() error {
			time.Sleep(time.Second) // The list is costly.
			var all clusterv1.MachineList
			testenv.Must(f, f.mgmt.Client.List(f.Context(), &all, client.MatchingLabels{clusterv1.ClusterNameLabel: s.object.Name}))
			for _, m := range all.Items {
				if !m.Status.NodeRef.IsDefined() || capi.Get(&m, clusterv1.MachineHealthCheckSucceededCondition) == nil {
					return fmt.Errorf("%s has status %v", m.Name, m.Status)
				}
			}
			return nil
		})
	}
}

// versions joins the version of every object that Earmark might write.
func (f *fleet) versions() string {
	var text strings.Builder
	add := func(c client.Client, apiVersion, kind string) {
		all := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
		testenv.Must(f, c.List(f.Context(), &all))
		for _, obj := range all.Items {
			text.WriteString(obj.ResourceVersion + " ")
		}
	}
	for _, kind := range []string{"Cluster", "Machine", "MachineDeployment", "MachineHealthCheck"} {
		add(f.mgmt.Client, clusterv1.GroupVersion.String(), kind)
	}
	for _, s := range f.sites {
		add(s.Client, "v1", "Node")
	}
	return text.String()
}

func (f *fleet) annotate(name, members string) {
	m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: name}}
	testenv.Must(f, f.mgmt.Client.Patch(f.Context(), m, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{`+members+`}}}`))))
}

// until watches one object, calls act, and returns the moment at which ok first held.
func until[T client.Object](f *fleet, c client.WithWatch, kind client.ObjectList, name string, act func(), ok func(T) bool) time.Time {
	w, err := c.Watch(f.Context(), kind, client.MatchingFields{"metadata.name": name})
	testenv.Must(f, err)
	defer w.Stop()
	defer time.AfterFunc(testenv.Patience, w.Stop).Stop()
	<-w.ResultChan()
	act()
	for event := range w.ResultChan() {
		if obj, is := event.Object.(T); is && ok(obj) {
			return time.Now()
		}
	}
	f.Fatalf("%s never changed as expected", name)
	return time.Time{}
}

// measure times annotations, from before the request that changes the Machine, and verdicts, from their deadline.
func (f *fleet) measure(prefix string, sites []*site) {
	var syncs, verdicts []float64
	for i := range 100 {
		s := sites[i%len(sites)]
		name, value := s.names[i%len(s.names)], prefix+strconv.Itoa(i)
		var start time.Time
		seen := until(f, s.Client, &corev1.NodeList{}, name, func() {
			start = time.Now()
			f.annotate(name, `"`+note+`":"`+value+`"`)
		}, func(node *corev1.Node) bool { return node.Annotations[note] == value })
		syncs = append(syncs, float64(seen.Sub(start).Microseconds())/1000)
		time.Sleep(50 * time.Millisecond) // Stay within the limit of requests a second.
	}
	for range 2 {
		for _, s := range sites {
			node, deadline := management.NewNode(s.names[f.failed]), time.Now().Add(2*time.Second).Truncate(time.Second)
			seen := until(f, f.mgmt.Client, &clusterv1.MachineList{}, node.Name, func() {
				management.EditStatus(f, s.Client, node, func() { management.SetReady(node, "False", deadline.Add(-300*time.Second)) })
			}, func(m *clusterv1.Machine) bool { return capi.Get(m, clusterv1.MachineOwnerRemediatedCondition) != nil })
			if seen.Before(deadline) {
				f.Errorf("%s was marked %s early", node.Name, deadline.Sub(seen))
			}
			verdicts = append(verdicts, float64(seen.Sub(deadline).Milliseconds()))
		}
		f.failed++
	}
	slices.Sort(syncs)
	f.ReportMetric(syncs[len(syncs)/2], prefix+"annotation-median-ms")
	f.report(prefix+"annotation-p95-ms", syncs[len(syncs)*95/100], 100)
	f.report(prefix+"verdict-max-ms", slices.Max(verdicts), 1000)
}
