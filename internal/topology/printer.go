package topology

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
)

// printer shows the object, a line of JSON for each change.
type printer struct {
	out  io.Writer
	node string
	last content
}

func (p *printer) put(_ context.Context, c content, _ time.Time) error {
	if equality.Semantic.DeepEqual(p.last, c) {
		return nil
	}
	p.last = c
	return json.NewEncoder(p.out).Encode(newWritten(p.node, c))
}
