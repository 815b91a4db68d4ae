package discover

import (
	"fmt"
	"strings"
	"time"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source"
)

const (
	firstRetry = 250 * time.Millisecond
	maxRetry   = 30 * time.Second
	// readTimeout keeps a device whose driver hangs from stopping all discovery.
	readTimeout = 10 * time.Second
)

// retry is when to read again something that failed. The zero value has not failed.
type retry struct {
	at    time.Time
	delay time.Duration
}

func (r *retry) note(failed bool, now time.Time) {
	if !failed {
		*r = retry{}
		return
	}
	r.delay = min(max(2*r.delay, firstRetry), maxRetry)
	r.at = now.Add(r.delay)
}

// probe is a source.Probe with its last good answer.
type probe struct {
	source.Probe
	source   string
	labelled bool

	features feature.Map
	labels   map[string]string
	err      error
	stale    bool
	retry    retry
	// hung delivers the answer of a read that timed out.
	hung chan answer
}

type answer struct {
	features feature.Map
	err      error
}

func (p *probe) read() {
	// Behind a read that still hangs, another would only leak a thread.
	if p.hung == nil || len(p.hung) > 0 {
		done := make(chan answer, 1)
		go func() {
			features, err := p.Read()
			done <- answer{features, err}
		}()
		select {
		case a := <-done:
			if p.err, p.hung = a.err, nil; a.err == nil {
				p.keep(a.features)
			}
		case <-time.After(readTimeout):
			p.err, p.hung = fmt.Errorf("reading %s took more than %s", strings.Join(p.Features, ", "), readTimeout), done
		}
	}
	p.stale = false
	p.retry.note(p.err != nil, time.Now())
}

func (p *probe) keep(features feature.Map) {
	if p.features != nil && p.features.Equal(features) {
		return
	}
	p.features = features
	if p.labelled && p.Labels != nil {
		p.labels = p.Labels(features)
	}
}

func (p *probe) unreadable() report.Unreadable {
	u := report.Unreadable{Features: p.Features, Reason: p.err.Error()}
	if p.labelled {
		u.Origins = p.LabelPrefixes
	}
	return u
}
