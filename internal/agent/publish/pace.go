package publish

import (
	"errors"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	requestTimeout = time.Minute

	firstBackoff = 200 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// A Node that is gone usually registers again at once, and its labels wait for the agent to notice.
	noNodeRetry    = time.Second
	noNodeAttempts = 300

	// signatureSpread is the time over which a rollout that changes no feature makes its writes.
	signatureSpread = 30 * time.Second
	// maxSetsRetry is the longest wait before asking again whether the FeatureSet CRD is there.
	maxSetsRetry = 2 * time.Minute

	// An answer slower than busyAnswer shows a crowd at the server. Each second beyond it spreads by crowdFactor seconds.
	busyAnswer  = time.Second
	crowdFactor = 10
)

// upTo returns a random time in [0, limit).
func upTo(limit time.Duration) time.Duration {
	if limit <= 0 {
		return 0
	}
	return rand.N(limit)
}

// backoff doubles with each failure from first to limit, and picks from the upper three quarters of that.
func backoff(failures int, first, limit time.Duration) time.Duration {
	ceiling := min(first<<min(failures, 20), limit)
	return ceiling - upTo(ceiling*3/4)
}

// retryDelay is the wait after err, when failures came before it in a row.
func retryDelay(err error, failures int) time.Duration {
	if errors.Is(err, errNoNode) && failures < noNodeAttempts {
		return backoff(failures, firstBackoff, noNodeRetry)
	}
	delay := backoff(failures, firstBackoff, maxBackoff)
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		asked := time.Duration(seconds) * time.Second
		return asked + max(delay, upTo(asked))
	}
	return delay
}

// crowdDelay is how long to stand back from a server that took answer to serve one small object.
// An agent cannot count the others, but it can see their load.
func crowdDelay(answer time.Duration) time.Duration {
	return upTo(min((answer-busyAnswer)*crowdFactor, maxBackoff))
}

// refused reports whether err will recur until a person acts.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}
