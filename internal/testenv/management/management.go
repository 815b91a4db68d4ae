// Package management makes a test cluster into a Cluster API management cluster, without Cluster API's manager.
package management

import (
	"context"
	"os"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// The API groups and the version of the made-up provider, whose kinds all begin with Example and take any fields.
const (
	InfrastructureGroup = "infrastructure.cluster.x-k8s.io"
	ControlPlaneGroup   = "controlplane.cluster.x-k8s.io"
	Version             = "v1beta1"
)

// Cluster is a management cluster.
type Cluster struct{ *testenv.Cluster }

// ChartValues switch on `earmark machines`, and let it make the provider's remediation requests.
func ChartValues() []string {
	return []string{
		"machines.enable=true", "machines.remediations[0].apiGroup=" + InfrastructureGroup,
		"machines.remediations[0].resources={exampleremediations,exampleremediationtemplates}",
	}
}

// Start runs a management cluster with the chart's RBAC until the test ends.
func Start(t testenv.TB) Cluster {
	t.Helper()
	c := Prepare(t, testenv.Start(t, testenv.Options{}))
	c.InstallChart(t, ChartValues()...)
	return c
}

// Prepare gives a cluster the CRDs of Cluster API and of the provider, and its Client their types.
// The caller installs the chart, with ChartValues. A management cluster may be its own workload cluster.
func Prepare(t testenv.TB, c *testenv.Cluster) Cluster {
	t.Helper()
	testenv.Must(t, clusterv1.AddToScheme(c.Client.Scheme()))
	options := envtest.CRDInstallOptions{
		Paths: []string{repo.Path(t, "internal", "testenv", "management", "testdata", "core")}, ErrorIfPathMissing: true, MaxTime: testenv.Patience,
		CRDs: []*apiextensionsv1.CustomResourceDefinition{ProviderCRD(ControlPlaneGroup, "ExampleControlPlane")},
	}
	for _, kind := range []string{"ExampleMachine", "ExampleMachineTemplate", "ExampleRemediation", "ExampleRemediationTemplate"} {
		options.CRDs = append(options.CRDs, ProviderCRD(InfrastructureGroup, kind))
	}
	_, err := envtest.InstallCRDs(c.Config, options)
	testenv.Must(t, err)
	return Cluster{c}
}

// ProviderCRD defines one of the provider's kinds. It also names an older version in its contract label, which is not served.
func ProviderCRD(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group, Labels: map[string]string{"cluster.x-k8s.io/v1beta2": Version + "_v1alpha4"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

// AddCluster creates a Cluster, with its namespace and Secret.
func (c Cluster) AddCluster(t testenv.TB, namespace, name string, workload testenv.Identity) *clusterv1.Cluster {
	t.Helper()
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: clusterv1.ClusterSpec{Paused: new(false)}}
	c.AddSecret(t, cluster, workload)
	Create(t, c.Client, cluster)
	return cluster
}

// AddSecret creates a Cluster's namespace if need be, and the Secret that leads to its workload cluster.
func (c Cluster) AddSecret(t testenv.TB, cluster *clusterv1.Cluster, workload testenv.Identity) {
	t.Helper()
	kubeconfig, err := os.ReadFile(workload.Kubeconfig)
	testenv.Must(t, err)
	testenv.Must(t, client.IgnoreAlreadyExists(c.Client.Create(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}})))
	Create(t, c.Client, &corev1.Secret{
		ObjectMeta: member(cluster, cluster.Name+"-kubeconfig"), Type: clusterv1.ClusterSecretType, Data: map[string][]byte{"value": kubeconfig},
	})
}

// AddRemediationTemplate creates a template, from which a check makes an ExampleRemediation for each unhealthy Machine.
func (c Cluster) AddRemediationTemplate(t testenv.TB, namespace string) clusterv1.MachineHealthCheckRemediationTemplateReference {
	t.Helper()
	ref := RemediationTemplate()
	c.Apply(t, "{apiVersion: "+ref.APIVersion+", kind: "+ref.Kind+", metadata: {name: "+ref.Name+", namespace: "+namespace+"}, "+
		"spec: {template: {spec: {strategy: reboot}}}}")
	return ref
}

// RemediationTemplate refers to the template that AddRemediationTemplate creates.
func RemediationTemplate() clusterv1.MachineHealthCheckRemediationTemplateReference {
	return clusterv1.MachineHealthCheckRemediationTemplateReference{APIVersion: InfrastructureGroup + "/" + Version, Kind: "ExampleRemediationTemplate", Name: "reboot"}
}

// Args are the arguments that run `earmark machines` with the chart's service account, serving on a loopback port.
func (c Cluster) Args(t testenv.TB, port int) []string {
	t.Helper()
	return []string{"-kubeconfig", c.As(t, earmark.ComponentMachines).Kubeconfig, "-bind-address", "127.0.0.1", "-port", strconv.Itoa(port)}
}

// Run starts the real `earmark machines`, with more arguments if given, and returns it and its port.
func (c Cluster) Run(t testenv.TB, args ...string) (*testenv.Process, int) {
	t.Helper()
	program, port := testenv.Build(t, "earmark"), testenv.FreePort(t)
	return testenv.Run(t, program, append(append([]string{"machines"}, c.Args(t, port)...), args...), c.Env()...), port
}
