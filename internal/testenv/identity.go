package testenv

import (
	"context"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

// Identity is a way in to a cluster.
type Identity struct {
	Config *rest.Config
	// Kubeconfig is the path of a file with inline credentials.
	Kubeconfig string
	// Pod is the pod that the token is bound to, if any.
	Pod *corev1.Pod
}

// Env is the environment that the chart gives a program with this identity.
func (i Identity) Env() []string {
	env := []string{"KUBERNETES_NAMESPACE=" + Namespace}
	if i.Pod != nil {
		env = append(env, "NODE_NAME="+i.Pod.Spec.NodeName, "POD_NAME="+i.Pod.Name, "POD_UID="+string(i.Pod.UID))
	}
	return env
}

// As returns the identity of the chart's service account for a component, such as "controller".
func (c *Cluster) As(t TB, component string) Identity {
	t.Helper()
	return c.requestToken(t, Release+"-"+component, nil)
}

// AsPodOn creates a pod of that component on a node, and returns its identity.
// The admission policy refuses agents and exporters that have no such token.
func (c *Cluster) AsPodOn(t TB, component, node string) Identity {
	t.Helper()
	account := Release + "-" + component
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, GenerateName: account + "-", Labels: map[string]string{earmark.ComponentLabel: component}},
		Spec: corev1.PodSpec{
			NodeName: node, ServiceAccountName: account, TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{Name: component, Image: "earmark"}},
		},
	}
	Must(t, c.Client.Create(context.Background(), pod))
	return c.AsPod(t, pod)
}

// AsPod returns the identity of an existing pod in Earmark's namespace.
func (c *Cluster) AsPod(t TB, pod *corev1.Pod) Identity {
	t.Helper()
	identity := c.requestToken(t, pod.Spec.ServiceAccountName, &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
	identity.Pod = pod
	return identity
}

func (c *Cluster) requestToken(t TB, account string, bound *authenticationv1.BoundObjectReference) Identity {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: bound, ExpirationSeconds: new(int64(7 * 24 * 3600))}}
	answer, err := c.Clientset.CoreV1().ServiceAccounts(Namespace).CreateToken(context.Background(), account, request, metav1.CreateOptions{})
	Must(t, err)
	return c.identity(t, answer.Status.Token)
}

func (c *Cluster) identity(t TB, token string) Identity {
	t.Helper()
	const name = "earmark-local"
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.server, CertificateAuthorityData: c.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path))
	config := &rest.Config{Host: c.server, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: c.authority}, QPS: -1}
	return Identity{Config: config, Kubeconfig: path}
}
