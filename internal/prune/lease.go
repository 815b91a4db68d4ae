package prune

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/printable"
)

// checkStopped fails while a controller holds the instance's Lease: in the settings' namespace, or without one in any.
func checkStopped(ctx context.Context, clients cluster.Clients, s policy.Settings) error {
	var leases coordinationv1.LeaseList
	body, err := clients.Raw.Get().AbsPath("/apis", coordinationv1.SchemeGroupVersion.String()).Namespace(s.Namespace).Resource("leases").
		Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", s.Lease()).String()).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &leases)
	}
	if err != nil {
		return fmt.Errorf("looking for a running controller: %w", err)
	}
	for _, lease := range leases.Items {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		term := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if holder != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < term {
			return fmt.Errorf("nothing was removed, as a running controller would put it back: %s holds the Lease %s/%s\n"+
				"Stop Earmark's controller or NFD's master there first. If it was killed, its Lease runs out within %s",
				printable.Line(holder), lease.Namespace, lease.Name, term)
		}
	}
	return nil
}
