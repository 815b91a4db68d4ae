package leader

import (
	"context"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// fencedLock ends a term as soon as another replica may lead. client-go's elector ends it only after it has tried
// to renew for a whole deadline and then to release, and starts that afresh in a process that was frozen.
// Until then the old leader would write from caches that are older than the new one's.
type fencedLock struct {
	resourcelock.Interface
	// validity is how long a write of the Lease vouches for, from the moment at which it was sent.
	validity time.Duration
	lose     func()
	// expiry is nil until the Lease has been won. Only the elector's goroutine uses it.
	expiry *time.Timer
}

func (l *fencedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	// The clock of a paused virtual machine may stand still.
	if err == nil && l.expiry != nil && record.HolderIdentity != l.Identity() {
		l.lose()
	}
	return record, raw, err
}

func (l *fencedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *fencedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *fencedLock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	end := time.Now().Add(l.validity)
	if err := send(ctx, record); err != nil {
		return err
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.expiry = time.AfterFunc(time.Until(end), l.lose)
	return nil
}
