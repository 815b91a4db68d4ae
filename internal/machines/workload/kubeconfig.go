package workload

import (
	"encoding/base64"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// SecretKey is the key of the kubeconfig in a Cluster's Secret.
const SecretKey = "value"

// ParseKubeconfig accepts only inline credentials. Whoever can write the Secret could otherwise run a program in
// Earmark's pod, or have its files sent to a server of their choice.
func ParseKubeconfig(text []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(text)
	if err != nil {
		if _, err := base64.StdEncoding.DecodeString(string(text)); err == nil {
			return nil, errors.New("not a kubeconfig but base64; was it encoded twice?")
		}
		return nil, fmt.Errorf("not a kubeconfig: %w", err)
	}
	if len(file.Clusters) == 0 {
		return nil, errors.New("the kubeconfig is missing, or has no clusters")
	}
	// This drops the entries that the current context does not use, so that they can do no harm.
	if err := clientcmdapi.MinifyConfig(file); err != nil {
		return nil, fmt.Errorf("current-context: %w", err)
	}
	for name, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, fmt.Errorf("clusters[%s].certificate-authority: only inline credentials are accepted", name)
		}
	}
	for name, user := range file.AuthInfos {
		for _, field := range []struct {
			name string
			set  bool
		}{
			{"exec", user.Exec != nil}, {"auth-provider", user.AuthProvider != nil}, {"tokenFile", user.TokenFile != ""},
			{"client-certificate", user.ClientCertificate != ""}, {"client-key", user.ClientKey != ""},
		} {
			if field.set {
				return nil, fmt.Errorf("users[%s].%s: only inline credentials are accepted", name, field.name)
			}
		}
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}
