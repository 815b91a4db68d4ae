package operator

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/wake"
)

// rules reads the rules of both kinds again whenever a watch shows that a spec or a CRD has changed.
type rules struct {
	clients cluster.Clients
	changed wake.Signal
	current atomic.Bool
	last    *cluster.Rules
}

func (r *rules) invalidate() {
	r.current.Store(false)
	r.changed.Raise()
}

func (r *rules) watch(ctx context.Context, running *sync.WaitGroup) {
	crds := cluster.NewStore(new(policy.Policy))
	for _, kind := range []cluster.Kind{cluster.NodeFeatureRule, cluster.NodeRule} {
		running.Go(func() { crds.CRDMirror(r.clients, kind).Run(ctx) })
		running.Go(func() {
			crds.FollowCRD(ctx, kind, func(ctx context.Context, crd cluster.CRD) {
				r.invalidate()
				if crd.UID != "" {
					newTable(mirror.JSON(r.clients.Raw, kind.Metadata(), specVersion), r.invalidate).Run(ctx)
				}
			})
		})
	}
}

// specVersion does not change with a rule's status.
func specVersion(m *mirror.Metadata) row[string] {
	return rowOf(m, fmt.Sprint(m.UID, m.Generation))
}

// read returns the latest rules that could be read. complete is false if there may be others.
func (r *rules) read(ctx context.Context) (objects []*rule.Object, complete bool, err error) {
	if !r.current.Swap(true) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		var read *cluster.Rules
		// Expressions have no bearing on taints, so they are not compiled.
		if read, err = r.clients.ReadRules(ctx, nil, r.last); err == nil {
			r.last = read
		} else {
			r.current.Store(false)
		}
	}
	if r.last == nil {
		return nil, false, err
	}
	complete = err == nil
	for _, crd := range r.last.CRDs {
		complete = complete && crd.Missing == ""
	}
	for _, o := range r.last.All {
		objects = append(objects, o.Object)
	}
	return objects, complete, err
}
