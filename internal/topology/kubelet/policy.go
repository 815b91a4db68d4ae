package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/yamlfile"
)

// Policy is how the topology manager is set, in the kubelet's words.
type Policy struct {
	Name  string `json:"topologyManagerPolicy"`
	Scope string `json:"topologyManagerScope"`
}

func (p Policy) withDefaults() Policy {
	return Policy{Name: cmp.Or(p.Name, "none"), Scope: cmp.Or(p.Scope, "container")}
}

// PolicyReader reads the Policy once for each run of the kubelet. It cannot change in between,
// and a kubelet asks the API server about each caller of configz.
//
// The kubelet is asked first, because its flags and drop-in files override its configuration file.
type PolicyReader struct {
	// Configz may be nil, or File empty.
	Configz *Configz
	File    string

	policy      Policy
	err         error
	fromKubelet bool
	connection  uint64
	settled     bool
	delay       time.Duration
	retryAt     time.Time
}

// Policy returns the last good Policy, and an error only while there is none. It takes Resources.Connection.
func (r *PolicyReader) Policy(ctx context.Context, connection uint64, now time.Time) (Policy, error) {
	if connection != r.connection {
		r.connection, r.settled, r.delay, r.retryAt = connection, false, 0, now
	}
	if !r.settled && !now.Before(r.retryAt) {
		r.settled, r.err = r.read(ctx)
		longest := time.Minute
		if r.policy != (Policy{}) {
			longest = time.Hour
			if r.err != nil {
				klog.ErrorS(r.err, "Cannot confirm the topology manager's settings", "policy", r.policy.Name, "scope", r.policy.Scope)
			}
		}
		r.delay = min(max(2*r.delay, time.Second), longest)
		r.retryAt = now.Add(r.delay)
	}
	if r.policy == (Policy{}) {
		return Policy{}, fmt.Errorf("reading the kubelet's configuration (see -kubelet-config-uri): %w", r.err)
	}
	return r.policy, nil
}

// read is settled if it has the best answer that this run of the kubelet will give.
func (r *PolicyReader) read(ctx context.Context) (settled bool, err error) {
	var askErr error
	if r.Configz != nil {
		var policy Policy
		if policy, askErr = r.Configz.read(ctx); askErr == nil {
			r.policy, r.fromKubelet = policy, true
			return true, nil
		}
	}
	mayPass := askErr != nil && !errors.Is(askErr, errRefused)
	if r.File == "" || r.fromKubelet && mayPass {
		return false, askErr
	}
	policy, err := readPolicyFile(r.File)
	if err != nil {
		return false, errors.Join(askErr, err)
	}
	r.policy, r.fromKubelet = policy, false
	if askErr != nil {
		klog.InfoS("Using the kubelet's configuration file, which does not show what its flags set", "file", r.File, "because", askErr)
	}
	return !mayPass, nil
}

func readPolicyFile(path string) (Policy, error) {
	documents, err := yamlfile.Read(path)
	if err != nil {
		return Policy{}, err
	}
	if len(documents) == 0 {
		return Policy{}, fmt.Errorf("%s is empty", path)
	}
	// No kubelet runs with other values, so such a file is not the one in use.
	for key, allowed := range map[string][]string{
		"kind":                  {"KubeletConfiguration"},
		"topologyManagerPolicy": {"none", "best-effort", "restricted", "single-numa-node"},
		"topologyManagerScope":  {"container", "pod"},
	} {
		if v, ok := documents[0].Find(key); ok && v.Text() != "" && !slices.Contains(allowed, v.Text()) {
			return Policy{}, v.Errorf("want %s, got %q", strings.Join(allowed, " or "), v.Text())
		}
	}
	var policy Policy
	// The warnings are about the kubelet's other settings.
	_, err = documents[0].Decode(&policy, yamlfile.Options{})
	return policy.withDefaults(), err
}
