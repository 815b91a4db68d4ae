package scale

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/types"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// resend returns value as a reader of type T gets it.
func resend[T, V any](t testing.TB, value V) *T {
	text, err := json.Marshal(value, json.Deterministic(true))
	testenv.Must(t, err)
	into := new(T)
	testenv.Must(t, json.Unmarshal(text, into))
	return into
}

func newStore(t testing.TB) *cluster.Store {
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace})
	testenv.Must(t, err)
	return cluster.NewStore(p)
}

func compile(t testing.TB, rules string) *cluster.Rules {
	lang := cel.New()
	var all []cluster.RuleObject
	for _, o := range testenv.Decode(t, rules) {
		source := rule.Source{Kind: rule.Kind(o.GetKind()), Name: o.GetName(), Spec: resend[earmark.NodeRule](t, o.Object).Spec}
		all = append(all, cluster.NewRuleObject(source, nil, lang))
	}
	return cluster.NewRules(all, nil)
}

// cacheLabelled gives the store node i's report, and its Node as the controller leaves it.
func cacheLabelled(t testing.TB, store *cluster.Store, evaluator *cluster.Evaluator, f *fleet.Fleet, i int, form report.Form) {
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

// cacheReport gives the store node i's object, as an agent writes it or, in the full form, as NFD's worker does.
func cacheReport(t testing.TB, store *cluster.Store, f *fleet.Fleet, i int, form report.Form) {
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
