package scale

import (
	"context"
	"encoding/json"
	"maps"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/results"
	"earmark.dev/earmark/test/scale/rig"
)

// floor sends the patches that Earmark sent, as many at a time, to a control plane that has only the Nodes and pods.
func (r *run) floor(b *testing.B, scenario results.Scenario, size int) {
	labelled, ok := r.earmark[size]
	if !ok {
		b.Fatalf("floor:%d repeats the patches of earmark:%[1]d, which must come before it", size)
	}
	s := r.newSite(b, r.start(b, nil), size, fleet.Options{})
	rig.Each(b, size, loaders, func(i int) {
		s.register(i)
		s.AsPodOn(b, "agent", fleet.Name(i))
	})
	s.nodes.await(b, s.names(everyNode), func(n seenNode) bool { return n.revision > 0 })
	patches := make([][]byte, size)
	for i := range patches {
		before, after := s.fleet.Node(i), labelled.nodes[fleet.Name(i)]
		meta := metav1.ObjectMeta{ResourceVersion: strconv.FormatInt(s.nodes.get(before.Name).revision, 10), Labels: after.labels.Map(), Annotations: after.annotations.Map()}
		maps.DeleteFunc(meta.Labels, func(name, _ string) bool { return before.Labels[name] != "" })
		maps.DeleteFunc(meta.Annotations, func(name, _ string) bool { return before.Annotations[name] != "" })
		var err error
		patches[i], err = json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: meta})
		testenv.Must(b, err)
	}
	clients, err := cluster.NewClients(s.As(b, "controller").Config)
	testenv.Must(b, err)
	s.quiet(nil)
	server, start := cpu(b, s.APIServer), time.Now()
	rig.Each(b, size, policy.DefaultConfig().Parallelism, func(i int) {
		request := clients.Core.RESTClient().Patch(types.MergePatchType).Resource("nodes").Name(fleet.Name(i)).Param("fieldValidation", metav1.FieldValidationIgnore)
		testenv.Must(b, request.Body(patches[i]).Do(context.Background()).Error())
	})
	r.save(b, results.Result{Scenario: scenario, Nodes: size, Setting: s.setting, Figures: figures{
		results.LabelledSeconds: s.nodes.await(b, s.names(everyNode), having(fleet.RulesLabel)).Sub(start).Seconds(),
		results.ServerCPU:       (cpu(b, s.APIServer) - server).Seconds(),
		results.ServerMiB:       peak(b, s.APIServer),
	}})
}

// delivery is the median time from a NodeFeature being stored to a watch receiving it, which no controller can beat.
func (s *site) delivery() time.Duration {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	var times []time.Duration
	for _, i := range s.changedNodes() {
		arrived := make(chan time.Time, 1)
		source := mirror.JSON(s.clients.Raw, cluster.NodeFeature.Resource().In(testenv.Namespace).Named(fleet.Name(i)), func(*mirror.Metadata) time.Time { return time.Now() })
		m := mirror.New(source, mirror.Sink[time.Time]{Put: func(at time.Time) { arrived <- at }, Replace: func([]time.Time) {}})
		go m.Run(ctx)
		testenv.Eventually(s.b, m.Err)
		s.quiet(nil)
		stored := s.probe(i, "delivered")
		select {
		case at := <-arrived:
			times = append(times, at.Sub(stored))
		case <-ctx.Done():
			s.b.Fatalf("the watch on %s delivered nothing", fleet.Name(i))
		}
	}
	return median(times)
}
