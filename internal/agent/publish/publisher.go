// Package publish keeps one node's NodeFeature, and the FeatureSets that it refers to, equal to a report.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/version"
)

// Options says whose object to write, and how.
type Options struct {
	Node, Namespace string
	// Form is report.Compact if empty.
	Form report.Form
	// Owners is only OwnerNode if nil. An empty list means none.
	Owners          []Owner
	PodName, PodUID string
	// Version is this build's if empty.
	Version string
	// OnWrite, if set, is told the outcome of each attempt to store a change.
	OnWrite func(error)
}

// Publisher writes for one node. Use either Publish, or Set and Run.
type Publisher struct {
	client  *Client
	options Options
	mirror  *mirror.Mirror[*stored]

	// These belong to the goroutine that is in Publish or Run.
	nodeUID types.UID
	pod     *metav1.ObjectMeta
	// setsRetry is when to try the compact form again. It is zero while the FeatureSet CRD is there.
	setsRetry    time.Time
	setsFailures int

	wake  chan struct{}
	mutex sync.Mutex
	inbox inbox
	err   error
}

// New returns a publisher, which has made no request yet.
func New(client *Client, options Options) *Publisher {
	options.Form = cmp.Or(options.Form, report.Compact)
	options.Version = cmp.Or(options.Version, version.String())
	if options.Owners == nil {
		options.Owners = []Owner{OwnerNode}
	}
	if options.OnWrite == nil {
		options.OnWrite = func(error) {}
	}
	p := &Publisher{client: client, options: options, wake: make(chan struct{}, 1), err: errors.New("nothing is published yet")}
	p.mirror = p.newMirror()
	return p
}

// Publish stores r and returns, with no watch. It retries until ctx ends, unless the server refuses outright.
func (p *Publisher) Publish(ctx context.Context, r report.Report) error {
	for failures := 0; ; failures++ {
		live, err := p.client.get(ctx, p.options.Namespace, p.options.Node)
		if err == nil {
			_, _, err = p.converge(ctx, r, live, signature)
		}
		if err == nil || refused(err) {
			return err
		}
		klog.FromContext(ctx).Error(err, "Cannot publish; will retry", "node", p.options.Node)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryDelay(err, failures)):
		}
	}
}

// maxRounds allows for a create, the clearing of its managed fields, and some lost races.
const maxRounds = 5

// converge writes if live differs from r by at least threshold. It returns the object as last seen,
// and the difference that it left.
func (p *Publisher) converge(ctx context.Context, r report.Report, live *stored, threshold difference) (*stored, difference, error) {
	for round := 1; ; round++ {
		next, left, err := p.write(ctx, r, live, threshold)
		lostRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierrors.IsNotFound(err)
		switch {
		case lostRace && round < maxRounds:
			if next, err = p.client.get(ctx, p.options.Namespace, p.options.Node); err != nil {
				return live, substance, err
			}
		case err != nil:
			p.options.OnWrite(err)
			return live, substance, err
		case live != nil || !next.bloated:
			// The server records managed fields on every create, so only an update can clear them.
			return next, left, nil
		}
		live = next
	}
}

func (p *Publisher) write(ctx context.Context, r report.Report, live *stored, threshold difference) (*stored, difference, error) {
	owners, err := p.owners(ctx, live)
	if err != nil {
		return nil, substance, err
	}
	encoded, err := p.encodeAndShare(ctx, r, live)
	if err != nil {
		return nil, substance, err
	}
	want := desired(p.options, live, encoded, owners)
	if d := compare(live, want); d < threshold {
		return live, d, nil
	}
	next, err := p.client.put(ctx, want)
	if err != nil {
		return nil, substance, fmt.Errorf("write NodeFeature %s/%s: %w", want.Namespace, want.Name, err)
	}
	p.options.OnWrite(nil)
	klog.FromContext(ctx).V(1).Info("Published", "node", p.options.Node, "labels", len(r.Labels), "sets", len(encoded.Sets))
	return next, none, nil
}

// encodeAndShare returns r in a form whose sets all exist.
func (p *Publisher) encodeAndShare(ctx context.Context, r report.Report, live *stored) (report.Encoded, error) {
	if p.options.Form == report.Full || time.Now().Before(p.setsRetry) && !live.wantsResend() {
		return encodeToFit(ctx, r, report.Full)
	}
	encoded, err := encodeToFit(ctx, r, report.Compact)
	if err != nil {
		return encoded, err
	}
	var creates errgroup.Group
	for _, set := range live.unsent(encoded.Sets) {
		creates.Go(func() error {
			if err := p.client.createSet(ctx, p.options.Namespace, set); err != nil {
				return fmt.Errorf("create the FeatureSet for %s: %w", set.Spec.Feature, err)
			}
			return nil
		})
	}
	if err := creates.Wait(); kindMissing(err) {
		if p.setsFailures == 0 {
			klog.FromContext(ctx).Info("The FeatureSet CRD is missing, so publishing the full form until it is installed")
		}
		p.setsRetry = time.Now().Add(backoff(p.setsFailures, 2*time.Second, maxSetsRetry))
		p.setsFailures++
		return encodeToFit(ctx, r, report.Full)
	} else if err != nil {
		return encoded, err
	}
	p.setsRetry, p.setsFailures = time.Time{}, 0
	return encoded, nil
}
