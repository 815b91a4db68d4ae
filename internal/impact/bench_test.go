package impact_test

import (
	"encoding/json"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/test/scale/fleet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkPredict is a plan's own work, with no API server: a label for each of 500 nodes, under sixty rules.
func BenchmarkPredict(b *testing.B) {
	const size = 500
	generated, language := must(fleet.New(fleet.Options{})), cel.New()
	contents, sets := &cluster.Contents{}, map[string]bool{}
	for i := range size {
		encoded := must(report.Encode(generated.Report(i), report.Compact))
		w := &cluster.WireNodeFeature{Meta: mirror.Meta{Name: fleet.Name(i), Annotations: encoded.Annotations, Labels: map[string]string{nfd.NodeFeatureObjNodeNameLabel: fleet.Name(i)}}}
		must(0, json.Unmarshal(must(json.Marshal(encoded.Spec)), &w.Spec))
		contents.Nodes, contents.NodeFeatures = append(contents.Nodes, generated.Node(i)), append(contents.NodeFeatures, w)
		for _, set := range encoded.Sets {
			if !sets[set.Name] {
				sets[set.Name], contents.FeatureSets = true, append(contents.FeatureSets, &cluster.WireFeatureSet{Meta: mirror.Meta{Name: set.Name}, Spec: set.Spec})
			}
		}
	}
	store := cluster.NewStore(must(policy.New(policy.Settings{Config: policy.DefaultConfig()})))
	store.Restore(contents, language)
	compile := func(text string) (objects []cluster.RuleObject) {
		var files manifest.Files
		files.Add("rules.yaml", []byte(text))
		for _, r := range files.Rules {
			objects = append(objects, cluster.NewRuleObject(r.Source, nil, language))
		}
		return objects
	}
	store.SetRules(cluster.NewRules(append(compile(fleet.Rules), compile(fleet.CELRules)...), nil))
	request := impact.Request{
		Selector: labels.Everything(), Now: time.Now(),
		Pods:     func([]string) ([]impact.Pod, error) { return nil, nil },
		Progress: func(string) func(int, int) { return nil },
	}
	must(impact.Predict(store, request))
	labelled := store.Nodes()
	request.Objects = compile(fleet.FleetRule("planned"))
	for b.Loop() {
		store.NodeSink().Replace(labelled)
		if plan := must(impact.Predict(store, request)); len(plan.Groups) != 1 || len(plan.Groups[0].Nodes) != size {
			b.Fatalf("got %+v", plan.Groups)
		}
	}
}
