// Package leader runs a program's work in one replica at a time.
package leader

import (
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

// Run calls work once this process holds the named Lease in its own namespace. The Lease is given up only after work
// has returned. Losing it ends work's context, and is an error.
func Run(ctx context.Context, config *rest.Config, lease string, work func(context.Context) error) error {
	namespace, err := daemon.Namespace()
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	config = rest.CopyConfig(config)
	config.Timeout = 5 * time.Second // One request that hangs must not use up the time to renew.
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: lease}, Client: client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(term context.Context) { elected <- term }, OnStoppedLeading: func() {}},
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
		context.AfterFunc(term, cancel)
		if err = work(workCtx); term.Err() != nil {
			return errors.Join(err, fmt.Errorf("lost the Lease %s/%s", namespace, lease))
		}
		return err
	}
}
