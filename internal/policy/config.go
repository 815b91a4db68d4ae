// Package policy is the controller's configuration, and what it allows onto a Node.
package policy

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/brake"
)

// Config is NFD's master configuration file, with Earmark's additions.
type Config struct {
	NoPublish        bool              `json:"noPublish"`
	ExtraLabelNs     []string          `json:"extraLabelNs,omitempty"`
	DenyLabelNs      []string          `json:"denyLabelNs,omitempty"`
	LabelWhiteList   string            `json:"labelWhiteList,omitempty"`
	EnableTaints     bool              `json:"enableTaints"`
	ResyncPeriod     metav1.Duration   `json:"resyncPeriod"`
	Parallelism      int               `json:"nfdApiParallelism"`
	InformerPageSize int64             `json:"informerPageSize"`
	LeaderElection   LeaderElection    `json:"leaderElection"`
	Restrictions     Restrictions      `json:"restrictions"`
	Klog             map[string]string `json:"klog,omitempty"`
	// LabelRemovalBrake is how many nodes may lose labels from one source in an hour. Empty means no limit.
	LabelRemovalBrake string `json:"labelRemovalBrake,omitempty"`
}

// LeaderElection times the Lease.
type LeaderElection struct {
	LeaseDuration metav1.Duration `json:"leaseDuration"`
	RenewDeadline metav1.Duration `json:"renewDeadline"`
	RetryPeriod   metav1.Duration `json:"retryPeriod"`
}

// Restrictions limit what is read and written.
type Restrictions struct {
	NodeFeatureNamespaceSelector *metav1.LabelSelector `json:"nodeFeatureNamespaceSelector,omitempty"`
	DisableLabels                bool                  `json:"disableLabels"`
	DisableAnnotations           bool                  `json:"disableAnnotations"`
	DisableExtendedResources     bool                  `json:"disableExtendedResources"`
	DenyNodeFeatureLabels        bool                  `json:"denyNodeFeatureLabels"`
	AllowOverwrite               bool                  `json:"allowOverwrite"`
}

// DefaultConfig has NFD's defaults.
func DefaultConfig() Config {
	seconds := func(n time.Duration) metav1.Duration { return metav1.Duration{Duration: n * time.Second} }
	return Config{
		ResyncPeriod: seconds(3600), Parallelism: 10, InformerPageSize: 200,
		LeaderElection: LeaderElection{seconds(15), seconds(10), seconds(2)},
		Restrictions:   Restrictions{AllowOverwrite: true},
	}
}

// FieldError is a fault in one setting.
type FieldError struct {
	// Field is its path in the configuration file.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Validate returns a *FieldError for each setting that cannot be used, joined.
func (c Config) Validate() error {
	var errs []error
	note := func(field string, err error) {
		if err != nil {
			errs = append(errs, &FieldError{field, err})
		}
	}
	require := func(ok bool, field, format string, args ...any) {
		if !ok {
			note(field, fmt.Errorf(format, args...))
		}
	}
	_, err := regexp.Compile(c.LabelWhiteList)
	note("labelWhiteList", err)
	_, err = metav1.LabelSelectorAsSelector(c.Restrictions.NodeFeatureNamespaceSelector)
	note("restrictions.nodeFeatureNamespaceSelector", err)
	_, err = brake.ParseLimit(c.LabelRemovalBrake)
	note("labelRemovalBrake", err)
	require(c.Parallelism > 0, "nfdApiParallelism", "must be above 0, not %d", c.Parallelism)
	require(c.InformerPageSize >= 0, "informerPageSize", "must be 0 or more, not %d", c.InformerPageSize)
	resync := c.ResyncPeriod.Duration
	require(resync == 0 || resync >= time.Second, "resyncPeriod", "must be 0 or at least 1s, not %s", resync)

	lease, renew, retry := c.LeaderElection.LeaseDuration.Duration, c.LeaderElection.RenewDeadline.Duration, c.LeaderElection.RetryPeriod.Duration
	require(retry > 0, "leaderElection.retryPeriod", "must be above 0")
	require(renew > retry*6/5, "leaderElection.renewDeadline", "must be above 1.2 times retryPeriod (%s)", retry)
	require(lease > renew && lease >= time.Second, "leaderElection.leaseDuration", "must be at least 1s, and above renewDeadline (%s)", renew)
	return errors.Join(errs...)
}
