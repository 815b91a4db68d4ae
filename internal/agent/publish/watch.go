package publish

import (
	"context"
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"earmark.dev/earmark/internal/mirror"
)

// reconnectSpread is the time over which the watches that one API server drops are opened again.
const reconnectSpread = 3 * time.Second

func (p *Publisher) newMirror() *mirror.Mirror[*stored] {
	see := func(live *stored) { p.post(func(in *inbox) { in.seen, in.live = true, live }) }
	m := mirror.New(mirror.JSON(p.client.rest, nodeFeatures(p.options.Namespace).Named(p.options.Node), summarize), mirror.Sink[*stored]{
		Put:     see,
		Remove:  func(*stored) { see(nil) },
		Replace: func(all []*stored) { see(append(all, nil)[0]) },
	})
	m.Backoff = wait.Backoff{Duration: firstBackoff, Factor: 2, Jitter: 2, Cap: maxBackoff / 3, Steps: math.MaxInt32}
	return m
}

func (p *Publisher) watch(ctx context.Context) {
	p.mirror.Run(context.WithValue(ctx, gateKey{}, &gate{connected: func(answer time.Duration) {
		p.post(func(in *inbox) { in.resume = time.Now().Add(crowdDelay(answer)) })
	}}))
}

// gate paces one publisher's watch. The Reflector reopens a closed watch at once, and repeats a 429 with
// no jitter, so that a fleet would come back in step. It offers no hook, so the gate rides in the context.
type gate struct {
	connected func(answer time.Duration)
	inCrowd   atomic.Bool
}

type gateKey struct{}

type gateTransport struct{ next http.RoundTripper }

func (t gateTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	g, ok := r.Context().Value(gateKey{}).(*gate)
	if !ok {
		return t.next.RoundTrip(r)
	}
	if g.inCrowd.Swap(false) {
		select {
		case <-r.Context().Done():
			return nil, r.Context().Err()
		case <-time.After(upTo(reconnectSpread)):
		}
	}
	start := time.Now()
	response, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	watching := response.StatusCode == http.StatusOK && r.URL.Query().Has("watch")
	if watching {
		g.connected(time.Since(start))
	}
	g.inCrowd.Store(watching || response.StatusCode == http.StatusTooManyRequests)
	return response, nil
}
