package chart

import (
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func TestOnAnAPIServer(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t, "topologyUpdater.enable=true")
	for name, test := range map[string]func(*testing.T, *testenv.Cluster){
		"every object is valid":      testObjectsAreValid,
		"accounts have no more":      testLeastPrivilege,
		"admission policy":           testAdmissionPolicy,
		"pods leave only dead nodes": testEviction,
		"queries name real metrics":  testQueriesNameRealMetrics,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func testObjectsAreValid(t *testing.T, c *testenv.Cluster) {
	installs := [][]string{
		{everything},
		{everything, "--set=fullnameOverride=" + strings.Repeat("x", 63)},
		{"--set=operator.enable=true,fullnameOverride=other"},
	}
	plain, err := filepath.Glob(repo.Path(t, "deploy", "*", "values.yaml"))
	testenv.Must(t, err)
	for _, values := range plain {
		installs = append(installs, []string{"--values", values, "--set=fullnameOverride=plain"})
	}
	for _, args := range installs {
		for _, o := range render(t, args...) {
			if err := c.Client.Create(t.Context(), o, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
				t.Errorf("%v: %s %s: %v", args, o.GetKind(), o.GetName(), err)
			}
		}
	}
}

// The components' own tests show that they have enough.
func testLeastPrivilege(t *testing.T, c *testenv.Cluster) {
	type ask = authorizationv1.ResourceAttributes
	allowed := func(account string, a ask) bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:earmark:earmark-" + account, ResourceAttributes: &a,
		}}
		testenv.Must(t, c.Client.Create(t.Context(), review))
		return review.Status.Allowed
	}
	const nfd, here = "nfd.k8s-sigs.io", testenv.Namespace
	for account, refused := range map[string][]ask{
		"agent": {
			{Verb: "patch", Resource: "nodes"},
			{Verb: "list", Resource: "nodes"},
			{Verb: "get", Resource: "pods", Namespace: here},
			{Verb: "create", Group: nfd, Resource: "nodefeatures", Namespace: "default"},
			{Verb: "deletecollection", Group: nfd, Resource: "nodefeatures", Namespace: here},
			{Verb: "update", Group: "earmark.dev", Resource: "featuresets", Namespace: here},
		},
		"topology": {
			{Verb: "patch", Resource: "nodes"},
			{Verb: "get", Resource: "nodes", Subresource: "proxy"},
			{Verb: "deletecollection", Group: "topology.node.k8s.io", Resource: "noderesourcetopologies"},
		},
		"controller": {
			{Verb: "delete", Resource: "nodes"},
			{Verb: "list", Resource: "pods"},
			{Verb: "patch", Group: nfd, Resource: "nodefeaturerules"},
			{Verb: "update", Resource: "configmaps", Namespace: here, Name: "earmark-agent"},
		},
	} {
		if !allowed(account, ask{Verb: "get", Resource: "nodes"}) {
			t.Fatalf("%s has no rights at all", account)
		}
		for _, a := range append(refused, ask{Verb: "get", Resource: "secrets", Namespace: here}, ask{Verb: "create", Resource: "pods", Namespace: here}) {
			if allowed(account, a) {
				t.Errorf("%s may %+v", account, a)
			}
		}
	}
}
