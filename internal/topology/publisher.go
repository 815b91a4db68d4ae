package topology

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/topology/owner"
)

const (
	writeTimeout = 15 * time.Second
	longestPause = 30 * time.Second
)

// publisher keeps a node's object equal to its content. It compares with a watched copy, so that no change means no request.
type publisher struct {
	client rest.Interface
	node   string
	pod    owner.Pod
	mirror *mirror.Mirror[*stored]
	live   atomic.Pointer[stored]

	nodeUID types.UID
	// last is what the latest write tried to store, and err how that went.
	last     content
	err      error
	pause    time.Duration
	resumeAt time.Time
}

func newPublisher(client rest.Interface, node string, pod owner.Pod) *publisher {
	p := &publisher{client: client, node: node, pod: pod}
	p.mirror = mirror.New(mirror.JSON(client, topologies().Named(node), func(s *stored) *stored { return s }), mirror.Sink[*stored]{
		Replace: func(all []*stored) { p.live.Store(append(all, nil)[0]) },
		Put:     p.live.Store,
		Remove:  func(*stored) { p.live.Store(nil) },
	})
	// Every node reconnects at once after an outage.
	p.mirror.Backoff = wait.Backoff{Duration: time.Second, Cap: longestPause, Factor: 2, Jitter: 1, Steps: math.MaxInt32}
	return p
}

func (p *publisher) put(ctx context.Context, c content, now time.Time) error {
	select {
	case <-p.mirror.Synced():
	default:
		err := p.mirror.Err()
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("the NodeResourceTopology CRD is not installed: %w", err)
		}
		return err
	}
	live := p.live.Load()
	if live != nil && p.owns(live) && equality.Semantic.DeepEqual(live.content, c) {
		p.err = nil
		return nil
	}
	// News goes out at once. Failed writes, and writes that someone undoes, are repeated ever more slowly.
	repeat := p.err != nil || equality.Semantic.DeepEqual(p.last, c)
	switch {
	case !repeat || now.Sub(p.resumeAt) > longestPause:
		p.pause = 0
	case now.Before(p.resumeAt) && p.err != nil:
		return p.err
	case now.Before(p.resumeAt):
		return errors.New("the stored object is not what was written: is another exporter running on this node?")
	}
	p.last, p.err = c, p.write(ctx, live, c)
	p.pause = min(max(2*p.pause, scanPeriod/2), longestPause)
	p.resumeAt = now.Add(wait.Jitter(p.pause, 0.25))
	return p.err
}

// owns reports whether an object names this pod, and this Node as its only owner.
func (p *publisher) owns(s *stored) bool {
	return s.Annotations[owner.Annotation] == p.pod.String() && len(s.OwnerReferences) == 1 && s.OwnerReferences[0].UID == p.nodeUID
}

func (p *publisher) write(ctx context.Context, live *stored, c content) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// A Node may have registered again under its name, and Kubernetes collects what the earlier one owns.
	if live == nil || !p.owns(live) {
		nodes := mirror.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "nodes"}, MetadataOnly: true}
		node, err := mirror.Get[mirror.Metadata](ctx, p.client, nodes, p.node)
		if err != nil {
			return fmt.Errorf("reading Node %s: %w", p.node, err)
		}
		p.nodeUID = node.UID
		if live != nil && p.owns(live) && equality.Semantic.DeepEqual(live.content, c) {
			return nil // The container has restarted in the same pod.
		}
	}

	w := newWritten(p.node, c)
	w.Metadata.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: p.node, UID: p.nodeUID}}
	if pod := p.pod.String(); pod != "" {
		w.Metadata.Annotations = map[string]*string{owner.Annotation: &pod}
	} else if live != nil {
		w.Metadata.Annotations = map[string]*string{owner.Annotation: nil}
	}
	body, err := json.Marshal(w)
	if err != nil {
		return err
	}
	request := p.client.Post().AbsPath(topologies().Path())
	if live != nil {
		request = p.client.Patch(types.MergePatchType).AbsPath(topologies().Path(p.node))
	}
	if err := request.Body(body).Do(ctx).Error(); err != nil {
		return fmt.Errorf("writing NodeResourceTopology %s: %w", p.node, err)
	}
	return nil
}
