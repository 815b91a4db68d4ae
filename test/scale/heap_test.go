package scale

import (
	"runtime"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/types"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// The collector lets the heap grow to twice what is live, so 10,000 nodes fit in 300 MiB only below about 11 KB each.
func TestHeapPerCachedNode(t *testing.T) {
	const warm, measured = 60, 60 // The first sixty have every model and kernel.
	f, err := fleet.New(fleet.Options{})
	testenv.Must(t, err)
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace})
	testenv.Must(t, err)
	for form, limit := range map[report.Form]int64{report.Compact: 11 << 10, report.Full: 24 << 10} {
		store := cluster.NewStore(p)
		evaluator := store.NewEvaluator(fleetRules(t), store.BrakeHistory(time.Now()), time.Now())
		var before int64
		for i := range warm + measured {
			if i == warm {
				before = liveHeap()
			}
			cacheReport(t, store, f, i, form)
			node := f.Node(i)
			store.NodeSink().Put(cluster.ShrinkNode(node))
			_, decision, err := evaluator.Decide(node.Name, time.Now())
			testenv.Must(t, err)
			store.NodeSink().Put(cluster.ShrinkNode(nodeplan.Plan(node, decision.Desired).Apply(node, time.Now())))
			if store.Node(node.Name).Labels.Value(fleet.RulesLabel) == "" {
				t.Fatalf("%s was not labelled", node.Name)
			}
		}
		each := (liveHeap() - before) / measured
		runtime.KeepAlive(evaluator)
		runtime.KeepAlive(f)
		if t.Logf("%s form: %d bytes a node", form, each); each > limit {
			t.Errorf("the limit is %d", limit)
		}
	}
}

func liveHeap() int64 {
	// Pools and interned values take more than one cycle to go.
	for range 3 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// resend returns value as a reader of type T gets it.
func resend[T, V any](t *testing.T, value V) *T {
	text, err := json.Marshal(value, json.Deterministic(true))
	testenv.Must(t, err)
	into := new(T)
	testenv.Must(t, json.Unmarshal(text, into))
	return into
}

func fleetRules(t *testing.T) *cluster.Rules {
	var all []cluster.RuleObject
	for _, o := range testenv.Decode(t, fleet.Rules) {
		source := rule.FromFeatureRule(o.GetName(), resend[nfdv1.NodeFeatureRule](t, o.Object).Spec)
		all = append(all, cluster.RuleObject{RuleObject: decide.RuleObject{Object: rule.Compile(source, nil)}})
	}
	return cluster.NewRules(all, nil)
}

// cacheReport gives the store node i's object, as an agent writes it or, in the full form, as NFD's worker does.
func cacheReport(t *testing.T, store *cluster.Store, f *fleet.Fleet, i int, form report.Form) {
	object := f.WorkerObject(i, testenv.Namespace)
	if form == report.Compact {
		encoded, err := report.Encode(f.Report(i), form)
		testenv.Must(t, err)
		object.Spec, object.Annotations = encoded.Spec, encoded.Annotations
		for _, set := range encoded.Sets {
			if set.Namespace, set.UID = testenv.Namespace, types.UID(set.Name); store.SetContent(set.Namespace, set.Name) == nil {
				store.FeatureSetSink().Put(store.ShrinkFeatureSet(resend[cluster.WireFeatureSet](t, set)))
			}
		}
	}
	store.NodeFeatureSink().Put(store.ShrinkNodeFeature(resend[cluster.WireNodeFeature](t, object)))
}
