package kubelet

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"k8s.io/client-go/util/cert"
)

// A blocked port must not keep the first object waiting.
const dialTimeout = time.Second

// errRefused marks a failure that asking the same kubelet again will not cure.
var errRefused = errors.New("refused")

// Configz is the endpoint at which a kubelet shows the configuration it runs with.
type Configz struct {
	URL       string
	TokenFile string
	// Authorities holds, as PEM, the certificates that may have signed the kubelet's.
	Authorities []byte
	// CertificateFile is where a kubelet keeps the certificate that it made for itself.
	CertificateFile string
}

func (c Configz) read(ctx context.Context) (Policy, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL, nil)
	if err != nil {
		return Policy{}, err
	}
	token, err := os.ReadFile(c.TokenFile)
	if err != nil {
		return Policy{}, fmt.Errorf("reading the token for %s: %w", c.URL, err)
	}
	request.Header.Set("Authorization", "Bearer "+string(bytes.TrimSpace(token)))

	// A bare transport follows no redirect and uses no proxy, so the token reaches only the verified server.
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig: &tls.Config{
			InsecureSkipVerify: true, // VerifyConnection takes the place of the built-in check.
			VerifyConnection:   func(s tls.ConnectionState) error { return c.verify(request.URL.Hostname(), s.PeerCertificates) },
		},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Policy{}, fmt.Errorf("%s: %w", c.URL, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
		return Policy{}, fmt.Errorf("%s: %w: %s", c.URL, errRefused, response.Status)
	default:
		return Policy{}, fmt.Errorf("%s: %s", c.URL, response.Status)
	}
	var body struct {
		Config *Policy `json:"kubeletconfig"`
	}
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxMessage), &body); err != nil {
		return Policy{}, fmt.Errorf("%s: %w", c.URL, err)
	}
	if body.Config == nil {
		return Policy{}, fmt.Errorf("%s: the answer has no kubeletconfig", c.URL)
	}
	return body.Config.withDefaults(), nil
}

// verify accepts the very certificate that is on the node's disk, or one that an authority signed for the host.
// The first needs a check of its own: it names no address, and the kubelet goes on using it after it has expired.
func (c Configz) verify(host string, chain []*x509.Certificate) error {
	own, ownErr := cert.CertsFromFile(c.CertificateFile)
	if ownErr == nil {
		if own[0].Equal(chain[0]) {
			return nil
		}
		ownErr = fmt.Errorf("%s holds another", c.CertificateFile)
	}
	options := x509.VerifyOptions{DNSName: host, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(c.Authorities)
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return fmt.Errorf("the certificate is neither the kubelet's own (%w) nor signed by a trusted authority (%w)", ownErr, err)
	}
	return nil
}
