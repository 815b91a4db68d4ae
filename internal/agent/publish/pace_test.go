package publish

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestTenThousandAgentsSpreadOut(t *testing.T) {
	for name, c := range map[string]struct {
		delay       func() time.Duration
		least, most time.Duration
	}{
		"a long outage": {func() time.Duration { return retryDelay(errors.New("refused"), 50) }, 7 * time.Second, maxBackoff},
		"a 429":         {func() time.Duration { return retryDelay(apierrors.NewTooManyRequests("", 8), 0) }, 8 * time.Second, 16 * time.Second},
		"a slow server": {func() time.Duration { return crowdDelay(3 * time.Second) }, 0, 20 * time.Second},
	} {
		perSecond := map[time.Duration]int{}
		for range 10_000 {
			d := c.delay()
			if perSecond[d/time.Second]++; d < c.least || d > c.most || perSecond[d/time.Second] > 2000 {
				t.Fatalf("after %s, %d agents wait about %s", name, perSecond[d/time.Second], d)
			}
		}
	}
}

func TestALoneAgentDoesNotWait(t *testing.T) {
	if d := crowdDelay(200 * time.Millisecond); d != 0 {
		t.Errorf("it waits %s for a quick server", d)
	}
	if d := retryDelay(errNoNode, 50); d > time.Second {
		t.Errorf("it waits %s for its Node", d)
	}
}
