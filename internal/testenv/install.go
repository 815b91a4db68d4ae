package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"earmark.dev/earmark/internal/testenv/repo"
)

// The chart is installed under these names.
const (
	Namespace = "earmark"
	Release   = "earmark"
)

// InstallCRDs creates or replaces the CRDs in these files and folders, and waits until they are served.
// With no paths it installs the chart's.
func (c *Cluster) InstallCRDs(t TB, paths ...string) {
	t.Helper()
	if len(paths) == 0 {
		paths = []string{repo.Path(t, "charts", "earmark", "crds")}
	}
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: Patience})
	Must(t, err)
}

// Render returns the chart's objects, without hooks. Each value is an argument of helm's --set.
func Render(t TB, values ...string) []*unstructured.Unstructured {
	t.Helper()
	args := []string{"template", Release, filepath.Join("charts", "earmark"), "--namespace", Namespace, "--no-hooks"}
	for _, v := range values {
		args = append(args, "--set", v)
	}
	return Decode(t, string(output(t, Tool(t, "helm"), args...)))
}

// InstallChart applies the chart's accounts, RBAC and policies, but neither its CRDs nor its workloads.
func (c *Cluster) InstallChart(t TB, values ...string) {
	t.Helper()
	c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+Namespace+"}}")
	c.ApplyObjects(t, slices.DeleteFunc(Render(t, values...), func(o *unstructured.Unstructured) bool {
		return slices.Contains([]string{"Deployment", "DaemonSet", "NodeFeatureDiscovery"}, o.GetKind())
	})...)
	c.awaitRBAC(t)
}

// awaitRBAC returns once the authorizer has seen a role and a binding of each kind that are newer than the chart's.
func (c *Cluster) awaitRBAC(t TB) {
	t.Helper()
	user := "marker-" + strings.ToLower(rand.Text())
	for _, kind := range []string{"Role", "ClusterRole"} {
		c.Apply(t, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: %[3]s}
rules: [{apiGroups: [""], resources: [%[1]s], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: %[2]s, namespace: %[3]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]s}
subjects: [{kind: User, name: %[2]s}]`, kind, user, Namespace))
		Eventually(t, func() error {
			review, err := c.Clientset.AuthorizationV1().SubjectAccessReviews().Create(context.Background(), &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: Namespace, Verb: "get", Resource: kind}},
			}, metav1.CreateOptions{})
			if err == nil && !review.Status.Allowed {
				return errors.New("the chart's RBAC is not in force yet")
			}
			return err
		})
	}
}

// Apply applies YAML documents as the administrator.
func (c *Cluster) Apply(t TB, documents string) {
	t.Helper()
	c.ApplyObjects(t, Decode(t, documents)...)
}

// ApplyFile applies a YAML file as the administrator.
func (c *Cluster) ApplyFile(t TB, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	c.Apply(t, string(text))
}

// ApplyObjects applies objects as the administrator. One without a namespace goes in Earmark's.
func (c *Cluster) ApplyObjects(t TB, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		namespaced, err := c.Client.IsObjectNamespaced(o)
		Must(t, err)
		if !namespaced {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(Namespace)
		}
		if err := c.Client.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(o), client.FieldOwner("test"), client.ForceOwnership); err != nil {
			t.Fatalf("applying %s %s: %v", o.GetKind(), o.GetName(), err)
		}
	}
}

// Decode splits YAML into objects.
func Decode(t TB, documents string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewBufferString(documents))
	for {
		var o *unstructured.Unstructured
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		if o != nil {
			objects = append(objects, o)
		}
	}
}
