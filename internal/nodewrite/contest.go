package nodewrite

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/nodeplan"
)

// Contest tells of keys that another writer keeps undoing.
type Contest struct {
	Keys  []nodeplan.Key
	Pause time.Duration
	// Writers are the field managers that hold those keys now. One that only removes a key leaves no such trace.
	Writers []string
	// Others are the Node's other field managers.
	Others []string
}

// Message is the text of the Event.
func (c *Contest) Message() string {
	what := c.Keys[0].String()
	if len(c.Keys) > 1 {
		what += fmt.Sprintf(" and %d more keys", len(c.Keys)-1)
	}
	wait := fmt.Sprintf("keeps undoing %s; leaving it for %s", what, c.Pause.Round(time.Second))
	switch {
	case len(c.Writers) > 0:
		return strings.Join(c.Writers, ", ") + " " + wait
	case len(c.Others) > 0:
		return fmt.Sprintf("Another writer %s. Removals are named only in the audit log; this Node is also written by %s", wait, strings.Join(c.Others, ", "))
	}
	return fmt.Sprintf("Another writer %s. Removals are named only in the audit log", wait)
}

// describe reads the Node afresh, as caches drop managed fields.
func (w *Writer) describe(ctx context.Context, name string, contested []nodeplan.Change, pause time.Duration) *Contest {
	contest := &Contest{Pause: pause}
	for _, c := range contested {
		contest.Keys = append(contest.Keys, c.Key)
	}
	node, err := w.nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return contest // The contest is worth telling without a name.
	}
	for _, entry := range node.ManagedFields {
		if entry.Manager == w.manager || entry.FieldsV1 == nil {
			continue
		}
		list := &contest.Others
		fields := entry.FieldsV1.GetRawBytes()
		if slices.ContainsFunc(contest.Keys, func(k nodeplan.Key) bool { return bytes.Contains(fields, []byte(fieldName(k))) }) {
			list = &contest.Writers
		}
		if !slices.Contains(*list, entry.Manager) {
			*list = append(*list, entry.Manager)
		}
	}
	return contest
}

// fieldName is how managed fields spell a key.
func fieldName(k nodeplan.Key) string {
	switch k.Kind {
	case nodeplan.Taint:
		return `"f:taints"`
	case nodeplan.Condition:
		return strconv.Quote(`k:{"type":"` + k.Name + `"}`)
	}
	return strconv.Quote("f:" + k.Name)
}
