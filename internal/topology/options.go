package topology

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"earmark.dev/earmark/internal/topology/kubelet"
)

// options are the exporter's own flags.
type options struct {
	hostRoot      string
	stateDir      string
	socket        string
	configURI     string
	kubeletCAFile string
	tokenFile     string
	configFile    string
	namespace     string
	sleepInterval time.Duration
	fingerprint   bool
	oneshot       bool
	noPublish     bool
}

func (o *options) register(flags *flag.FlagSet) {
	flags.StringVar(&o.hostRoot, "host-root", "/", "Folder that holds the host's sys and var/lib/kubelet.")
	flags.StringVar(&o.stateDir, "kubelet-state-dir", "", "The kubelet's folder. (default <host-root>/var/lib/kubelet)")
	flags.StringVar(&o.socket, "podresources-socket", "", "The kubelet's pod-resources socket. (default <kubelet-state-dir>/pod-resources/kubelet.sock)")
	flags.StringVar(&o.configURI, "kubelet-config-uri", "",
		"Where to read the kubelet's configuration: https:// or file://. (default https://$NODE_ADDRESS:10250/configz, else <kubelet-state-dir>/config.yaml)")
	flags.StringVar(&o.kubeletCAFile, "kubelet-ca-file", "", "Authority that signed the kubelet's certificate, if neither the cluster nor the kubelet did.")
	flags.StringVar(&o.tokenFile, "api-auth-token-file", "/var/run/secrets/kubernetes.io/serviceaccount/token", "Token to show to the kubelet, once it is verified.")
	flags.StringVar(&o.configFile, "config", "/etc/kubernetes/node-feature-discovery/nfd-topology-updater.conf", "Configuration file. It may be missing.")
	flags.StringVar(&o.namespace, "watch-namespace", allNamespaces, "Namespace whose pods count as holding resources, or * for all.")
	flags.DurationVar(&o.sleepInterval, "sleep-interval", time.Minute, "Time between reads of sysfs and the configuration file; 0 for none. The kubelet is asked every second regardless.")
	flags.BoolVar(&o.fingerprint, "pods-fingerprint", true, "Publish the fingerprint of the node's pods.")
	flags.BoolVar(&o.oneshot, "oneshot", false, "Publish once and exit.")
	flags.BoolVar(&o.noPublish, "no-publish", false, "Print the object as JSON rather than write it to the cluster.")
}

// complete fills in the defaults that depend on other flags.
func (o *options) complete() error {
	if o.sleepInterval < 0 {
		return errors.New("-sleep-interval must not be negative")
	}
	o.stateDir = cmp.Or(o.stateDir, filepath.Join(o.hostRoot, "var/lib/kubelet"))
	o.socket = cmp.Or(o.socket, filepath.Join(o.stateDir, "pod-resources/kubelet.sock"))
	o.namespace = cmp.Or(o.namespace, allNamespaces)
	return nil
}

// policyReader takes the node's address and the cluster's authority as PEM. Either may be empty.
func (o *options) policyReader(nodeAddress string, clusterCA []byte) (*kubelet.PolicyReader, error) {
	configz := &kubelet.Configz{
		URL:             o.configURI,
		TokenFile:       o.tokenFile,
		Authorities:     clusterCA,
		CertificateFile: filepath.Join(o.stateDir, "pki/kubelet.crt"),
	}
	if o.kubeletCAFile != "" {
		var err error
		if configz.Authorities, err = os.ReadFile(o.kubeletCAFile); err != nil {
			return nil, fmt.Errorf("-kubelet-ca-file: %w", err)
		}
	}
	if o.configURI == "" {
		reader := &kubelet.PolicyReader{File: filepath.Join(o.stateDir, "config.yaml")}
		if nodeAddress != "" {
			configz.URL = "https://" + net.JoinHostPort(nodeAddress, "10250") + "/configz"
			reader.Configz = configz
		}
		return reader, nil
	}
	switch uri, err := url.Parse(o.configURI); {
	case err != nil:
		return nil, fmt.Errorf("-kubelet-config-uri: %w", err)
	case uri.Scheme == "https" && uri.Host != "":
		return &kubelet.PolicyReader{Configz: configz}, nil
	case uri.Scheme == "file" && uri.Host == "" && uri.Path != "":
		return &kubelet.PolicyReader{File: uri.Path}, nil
	}
	return nil, fmt.Errorf("-kubelet-config-uri: %q is neither https://HOST/PATH nor file:///PATH", o.configURI)
}
