package testenv

import "net/http"

// RoundTripper lets a test count, delay or fail requests, through rest.Config.Wrap.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f RoundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
