// Package testenv runs a real control plane and Earmark's real programs on loopback, for tests, benchmarks and the demo.
package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
)

//nolint:gochecknoinits // controller-runtime complains without a logger, and setting one is not safe from parallel tests.
func init() { log.SetLogger(logr.Discard()) }

// Options changes the control plane.
type Options struct {
	// APIServerArgs and EtcdArgs are added to the defaults, and win over them.
	APIServerArgs, EtcdArgs []string
	// Schemes add kinds to the Client, which already has Kubernetes' and Earmark's.
	Schemes []func(*runtime.Scheme) error
}

// Cluster is etcd and an API server with RBAC. New Nodes get no not-ready taint, as nothing would lift it.
type Cluster struct {
	// Identity is the administrator's.
	Identity
	Client    client.WithWatch
	Clientset kubernetes.Interface
	// Etcd is the store, and EtcdURL its client address.
	Etcd    *Process
	EtcdURL string
	// APIServer is the process that was started last.
	APIServer *Process

	owner         TB
	apiServerArgs []string
	server        string
	authority     []byte
}

// Start runs an empty cluster until the test ends.
func Start(t TB, options Options) *Cluster {
	t.Helper()
	dir := t.TempDir()
	file := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		Must(t, os.WriteFile(path, content, 0o600))
		return path
	}
	port, peer := FreePort(t), "http://"+Loopback(FreePort(t))
	c := &Cluster{owner: t, EtcdURL: "http://" + Loopback(FreePort(t)), server: "https://" + Loopback(port)}
	c.Etcd = Run(t, Tool(t, "etcd"), append([]string{
		"--data-dir=" + filepath.Join(dir, "etcd"), "--unsafe-no-fsync", "--log-level=error",
		"--listen-client-urls=" + c.EtcdURL, "--advertise-client-urls=" + c.EtcdURL,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}, options.EtcdArgs...))

	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Must(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	Must(t, err)
	token, signingKeyFile := rand.Text(), file("accounts.key", signingKey)
	c.authority = certificate
	c.apiServerArgs = append([]string{
		"--etcd-servers=" + c.EtcdURL, "--secure-port=" + strconv.Itoa(port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + file("serving.crt", certificate), "--tls-private-key-file=" + file("serving.key", key),
		"--token-auth-file=" + file("tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		"--service-account-key-file=" + signingKeyFile, "--service-account-signing-key-file=" + signingKeyFile,
		"--service-account-issuer=https://kubernetes.default.svc", "--service-cluster-ip-range=10.96.0.0/24",
		"--authorization-mode=RBAC", "--allow-privileged",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	}, options.APIServerArgs...)

	c.Identity = c.identity(t, token)
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	Must(t, err)
	c.StartAPIServer(t)

	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientscheme.AddToScheme, apiextensionsv1.AddToScheme, earmark.AddToScheme, nfdv1.AddToScheme)
	kinds.Register(options.Schemes...)
	Must(t, kinds.AddToScheme(scheme))
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	Must(t, err)
	return c
}

// StartAPIServer brings the API server back on the same address after APIServer.Kill, and waits until it is ready.
func (c *Cluster) StartAPIServer(t TB) {
	t.Helper()
	c.APIServer = Run(c.owner, Tool(t, "kube-apiserver"), c.apiServerArgs)
	Eventually(t, func() error {
		if c.APIServer.Exited() {
			t.Fatalf("the API server exited:\n%s", c.APIServer.Tail(10))
		}
		if err := c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(context.Background()).Error(); err != nil {
			return fmt.Errorf("the API server is not ready: %w", err)
		}
		return nil
	})
}

// StartControllerManager runs the named controllers of kube-controller-manager, such as "garbagecollector" and "daemonset".
// Install CRDs first, or the collector takes up to 30 s to notice them.
func (c *Cluster) StartControllerManager(t TB, controllers ...string) *Process {
	t.Helper()
	return Run(t, Tool(t, "kube-controller-manager"), []string{
		"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=200", "--kube-api-burst=400", "--controllers=" + strings.Join(controllers, ","),
	})
}
