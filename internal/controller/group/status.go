package group

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
)

const (
	writeEvery   = 5 * time.Second
	longestPause = time.Minute
	writeTimeout = 30 * time.Second
)

// Reasons of Events.
const (
	reasonInvalidRule = "InvalidRule"
	reasonSuspectRule = "SuspectRule"
	reasonRuleFailed  = "RuleFailed"
	reasonNotWritten  = "StatusNotWritten"
)

// flush writes a group's status if that has changed and the last write is long enough ago.
func (c *Controller) flush(ctx context.Context, g *group) {
	if !g.touched || c.clock.Now().Before(g.writeAfter) {
		return
	}
	members, differs := g.pending()
	if !differs {
		return
	}
	if err := c.write(ctx, g, members); err == nil {
		g.stored, g.touched, g.pause = members, false, 0
		g.warned.Delete(reasonNotWritten)
	} else if ctx.Err() == nil {
		g.pause = min(2*g.pause+writeEvery, longestPause)
		if !apierrors.IsNotFound(err) {
			c.warn(g, reasonNotWritten, "", fmt.Sprintf("cannot store the %d members: %v", len(members), err))
		}
	}
	g.writeAfter = c.clock.Now().Add(max(g.pause, writeEvery))
}

// write uses a merge patch. Under NFD's CRD every member has an entry in the managed fields, which would not fit
// beside a large group; the API server drops those from a patch that is too large, but never from an apply.
func (c *Controller) write(ctx context.Context, g *group, members []string) error {
	var patch struct {
		Metadata struct {
			UID types.UID `json:"uid"`
		} `json:"metadata"`
		Status nfdv1.NodeFeatureGroupStatus `json:"status"`
	}
	patch.Metadata.UID, patch.Status.Nodes = g.uid, make([]nfd.FeatureGroupNode, len(members))
	for i, name := range members {
		patch.Status.Nodes[i].Name = name
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	c.updates.Inc()
	return c.client.Patch(types.MergePatchType).AbsPath(c.resource.Path(g.name, "status")).Body(body).Timeout(writeTimeout).Do(ctx).Error()
}

func (c *Controller) warnOfProblems(g *group) {
	for _, problem := range g.compiled.Problems {
		reason := reasonInvalidRule
		if problem.Warning {
			reason = reasonSuspectRule
		} else if problem.Rule != nil {
			g.warned.Insert(reasonRuleFailed + problem.Rule.Name) // Its failures on nodes are no news.
		}
		c.warn(g, reason, problem.String(), problem.String())
	}
}

// warn gives one Event about a subject for each version of a group's rules, however many nodes show the fault.
func (c *Controller) warn(g *group, reason, subject, message string) {
	if g.warned.Has(reason + subject) {
		return
	}
	g.warned.Insert(reason + subject)
	klog.Warningf("NodeFeatureGroup %s: %s", g.name, message)
	c.events.Event(&corev1.ObjectReference{
		APIVersion: c.resource.GroupVersion().String(), Kind: string(cluster.NodeFeatureGroup), Namespace: c.resource.Namespace, Name: g.name, UID: g.uid,
	}, corev1.EventTypeWarning, reason, message)
}
