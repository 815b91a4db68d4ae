package nodeplan

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"pgregory.net/rapid"
)

func anyKey() *rapid.Generator[Key] {
	return rapid.SampledFrom([]Key{
		{Label, "a.io/x"}, {Label, "y"}, {Annotation, "a.io/x"}, {Taint, "a.io/x:NoSchedule"}, {Taint, "a.io/x:NoExecute"},
		{Resource, "a.io/x"}, {Resource, "a.io/y"}, {Condition, "X"}, {Condition, "Y"},
	})
}

func anyWants(t *rapid.T, label string) []Want {
	var wants []Want
	for _, key := range rapid.SliceOfDistinct(anyKey(), rapid.ID).Draw(t, label) {
		w := Want{Key: key, Value: Value{Text: rapid.SampledFrom([]string{"1", "2"}).Draw(t, "value")}, Overwrite: rapid.Bool().Draw(t, "overwrite")}
		if key.Kind == Condition {
			w.Message = rapid.SampledFrom([]string{"", "m"}).Draw(t, "message")
		}
		wants = append(wants, w)
	}
	return wants
}

// send applies the two patches as the API server would.
func send(t *rapid.T, node *corev1.Node, c Changes, now time.Time) *corev1.Node {
	must := func(text []byte, err error) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	text := must(json.Marshal(node))
	if p := c.MetadataPatch(node); p != nil {
		text = must(jsonpatch.MergePatch(text, must(json.Marshal(p))))
	}
	if p := c.StatusPatch(node, now); p != nil {
		text = must(strategicpatch.StrategicMergePatch(text, must(json.Marshal(p)), corev1.Node{}))
	}
	var out corev1.Node
	must(nil, json.Unmarshal(text, &out))
	return &out
}

func contents(node *corev1.Node, keys []Key) map[Key]Value {
	m := map[Key]Value{}
	for _, key := range keys {
		if v, ok := Read(node, key); ok {
			m[key] = v
		}
	}
	return m
}

// Whatever a writer wants over time, once it wants nothing the Node is as other writers left it.
func TestAWriterLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(1e9, 0)
		node := Plan(&corev1.Node{}, Desired{Wants: anyWants(t, "theirs")}).Apply(&corev1.Node{}, now)
		rounds := [][]Want{anyWants(t, "first"), anyWants(t, "second"), nil}
		var keys []Key
		for _, w := range slices.Concat(rounds...) {
			keys = append(keys, w.Key)
		}
		theirs := contents(node, keys)

		var owned Ownership
		for _, wants := range rounds {
			for pass := 0; ; pass++ {
				c := Plan(node, Desired{Wants: wants, Owned: owned})
				if owned = c.Owned; len(c.List) == 0 {
					for _, w := range wants {
						conflict := slices.ContainsFunc(c.Conflicts, func(c Conflict) bool { return c.Key == w.Key })
						if got, _ := Read(node, w.Key); got != w.Value && (!conflict || w.Overwrite) {
							t.Fatalf("%s is %v, want %v", w.Key, got, w.Value)
						}
					}
					break
				}
				if pass > 0 {
					t.Fatalf("one pass was not enough: %+v", c.List)
				}
				sent, applied := send(t, node, c, now), c.Apply(node, now)
				byType := cmpopts.SortSlices(func(a, b corev1.NodeCondition) bool { return a.Type < b.Type })
				if diff := cmp.Diff(applied, sent, cmpopts.EquateEmpty(), byType); diff != "" {
					t.Fatalf("Apply and the patches disagree:\n%s", diff)
				}
				node = sent
			}
		}
		if got := contents(node, keys); !maps.Equal(got, theirs) || len(owned) > 0 {
			t.Fatalf("left %v, owning %v; want %v", got, owned, theirs)
		}
	})
}

func TestKeepHoldsOnlyWhatIsOwnedAndThere(t *testing.T) {
	held, gone, theirs := Key{Label, "held"}, Key{Label, "gone"}, Key{Label, "theirs"}
	node := &corev1.Node{}
	node.Labels = map[string]string{"held": "1", "theirs": "1"}
	c := Plan(node, Desired{Keep: []Key{held, gone, theirs}, Owned: Ownership{held: {}, gone: {}}})
	if len(c.List) > 0 || !maps.Equal(c.Owned, Ownership{held: {Text: "1"}}) {
		t.Errorf("got %+v", c)
	}
}

func TestATransitionTimeMovesOnlyWithTheStatus(t *testing.T) {
	key, node := Key{Condition, "X"}, &corev1.Node{}
	for i, step := range []struct {
		value Value
		since int64
	}{{Value{"False", "A", ""}, 0}, {Value{"False", "B", "m"}, 0}, {Value{"True", "B", "m"}, 2}} {
		node = Plan(node, Desired{Wants: []Want{{Key: key, Value: step.value}}, Owned: Ownership{key: {}}}).Apply(node, time.Unix(int64(i), 0))
		if got := node.Status.Conditions[0].LastTransitionTime.Unix(); got != step.since {
			t.Errorf("step %d: since %d, want %d", i, got, step.since)
		}
	}
}
