package leader

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/testenv"
)

func TestWorkEndsBeforeAnotherMayLead(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	t.Setenv("KUBERNETES_NAMESPACE", metav1.NamespaceDefault)
	leadUntilLost := func(t *testing.T, e Election, config *rest.Config, upset, ended func()) {
		err := e.Run(t.Context(), config, func(ctx context.Context) error {
			defer ended()
			upset()
			select {
			case <-ctx.Done():
			case <-time.After(testenv.Patience):
				t.Error("the work went on")
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "lost the Lease") {
			t.Errorf("got %v, want a lost Lease", err)
		}
	}

	t.Run("another holds the Lease", func(t *testing.T) {
		e := Election{Lease: "taken", LeaseDuration: 2 * time.Hour, RenewDeadline: time.Hour, RetryPeriod: 50 * time.Millisecond}
		leadUntilLost(t, e, c.Config, func() {
			_, err := c.Clientset.CoordinationV1().Leases(metav1.NamespaceDefault).Patch(t.Context(), e.Lease, types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another"}}`), metav1.PatchOptions{})
			testenv.Must(t, err)
		}, func() {})
	})

	t.Run("the elector is stuck", func(t *testing.T) {
		var stuck atomic.Bool
		freed, config := make(chan struct{}), rest.CopyConfig(c.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return testenv.RoundTripper(func(r *http.Request) (*http.Response, error) {
				if stuck.Load() {
					<-freed
				}
				return next.RoundTrip(r)
			})
		})
		e := Election{Lease: "stuck", LeaseDuration: 3 * time.Second, RenewDeadline: 2 * time.Second, RetryPeriod: 50 * time.Millisecond}
		leadUntilLost(t, e, config, func() { stuck.Store(true) }, func() { close(freed) })
	})
}
