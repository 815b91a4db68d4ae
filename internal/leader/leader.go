// Package leader runs a program's work in one replica at a time.
package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"earmark.dev/earmark/internal/daemon"
)

// Election is how a Lease is contended for.
type Election struct {
	Lease                                     string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
	// Observed, if set, is called whenever the Lease is seen to have a new holder.
	Observed func(holder string)
}

// Run is Election.Run with Kubernetes' usual timing.
func Run(ctx context.Context, config *rest.Config, lease string, work func(context.Context) error) error {
	return Election{Lease: lease, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second}.Run(ctx, config, work)
}

// Run calls work once this process holds the Lease in its own namespace. The Lease is given up only after work
// has returned. Losing it ends work's context, and is an error.
func (e Election) Run(ctx context.Context, config *rest.Config, work func(context.Context) error) error {
	namespace, err := daemon.Namespace()
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	// A container that restarts in the same pod is the only one of that name, and need not wait for its own Lease to run out.
	identity := cmp.Or(os.Getenv("NODE_NAME"), host) + "_" + cmp.Or(os.Getenv("POD_UID"), string(uuid.NewUUID()))
	config = rest.CopyConfig(config)
	config.Timeout = e.RenewDeadline / 2 // One request that hangs must not use up the time to renew.
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	elected := make(chan context.Context, 1)
	held, lose := context.WithCancel(context.Background())
	defer lose()
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &fencedLock{validity: e.RenewDeadline, lose: lose, Interface: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: e.Lease}, Client: client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		}},
		LeaseDuration: e.LeaseDuration, RenewDeadline: e.RenewDeadline, RetryPeriod: e.RetryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {}, OnNewLeader: e.Observed},
	})
	if err != nil {
		return err
	}

	election, resign := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(election)
	}()
	defer func() {
		resign()
		<-ended
	}()

	select {
	case <-ctx.Done():
		return nil
	case term := <-elected:
		workCtx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(term, lose)
		context.AfterFunc(held, cancel)
		if err = work(workCtx); held.Err() != nil {
			return errors.Join(err, fmt.Errorf("lost the Lease %s/%s", namespace, e.Lease))
		}
		return err
	}
}
