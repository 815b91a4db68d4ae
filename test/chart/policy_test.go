package chart

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

type (
	object = unstructured.Unstructured
	owner  = metav1.OwnerReference
)

const (
	nodeFeature = `{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature, metadata: {namespace: earmark}, spec: {}}`
	topology    = `{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, zones: []}`
)

func register(t *testing.T, c *testenv.Cluster, name string) owner {
	t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	testenv.Must(t, c.Client.Create(t.Context(), node))
	return owner{APIVersion: "v1", Kind: "Node", Name: name, UID: node.UID}
}

func connect(t *testing.T, identity testenv.Identity) client.Client {
	t.Helper()
	cl, err := client.New(identity.Config, client.Options{})
	testenv.Must(t, err)
	return cl
}

// wantAnswer checks that a write was allowed or, if cause is set, that the policy refused it for that cause.
func wantAnswer(t *testing.T, what string, err error, cause string) {
	t.Helper()
	refused := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "earmark-own-node") && strings.Contains(err.Error(), cause)
	if cause == "" && err != nil || cause != "" && !refused {
		t.Errorf("%s: got %v, want %q", what, err, cause)
	}
}

func testAdmissionPolicy(t *testing.T, c *testenv.Cluster) {
	long := strings.Repeat("rack-7.", 12)
	for account, kind := range map[string]string{"agent": nodeFeature, "topology": topology} {
		t.Run(account, func(t *testing.T) { testOwnNodeOnly(t, c, account, kind, account) })
		t.Run(account+" with a long node name", func(t *testing.T) { testOwnNodeOnly(t, c, account, kind, long+account) })
	}
}

func testOwnNodeOnly(t *testing.T, c *testenv.Cluster, account, kind, name string) {
	ctx := t.Context()
	node, neighbour := register(t, c, name), register(t, c, name+"-neighbour")
	identity := c.AsPodOn(t, account, name)
	writer := connect(t, identity)
	build := func(name, label string, owners ...owner) *object {
		o := testenv.Decode(t, kind)[0]
		o.SetName(name)
		o.SetLabels(map[string]string{nfd.NodeFeatureObjNodeNameLabel: label})
		o.SetOwnerReferences(owners)
		return o
	}
	change := func(o *object) error { return writer.Patch(ctx, o, client.Merge) }
	label, neighbourLabel := report.NodeLabel(name), report.NodeLabel(neighbour.Name)
	testenv.Eventually(t, func() error {
		if !apierrors.IsForbidden(writer.Create(ctx, build(neighbour.Name, neighbourLabel), client.DryRunAll)) {
			return errors.New("the policy is not in force")
		}
		return nil
	})

	pod := owner{APIVersion: "v1", Kind: "Pod", Name: identity.Pod.Name, UID: identity.Pod.UID}
	daemonSet := owner{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "earmark-agent", UID: "1"}
	nfdPod := owner{APIVersion: "v1", Kind: "Pod", Name: "nfd-worker-x", UID: "2"}
	nfdDaemonSet := owner{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "nfd-worker", UID: "3"}
	const badOwner = "metadata.ownerReferences"
	podOwners := map[string]string{"topology": badOwner}[account]
	for what, test := range map[string]struct {
		object *object
		cause  string
	}{
		"its own":               {build(name, label, node), ""},
		"no owner":              {build(name, label), ""},
		"its pod and DaemonSet": {build(name, label, node, pod, daemonSet), podOwners},
		"a neighbour's":         {build(neighbour.Name, neighbourLabel, neighbour), "metadata.name"},
		"a second object":       {build("extra", label, node), "metadata.name"},
		"labelled for another":  {build(name, "other", node), "the label"},
		"owned by a neighbour":  {build(name, label, node, neighbour), badOwner},
		"owned by another pod":  {build(name, label, nfdPod), badOwner},
		"owned by another set":  {build(name, label, nfdDaemonSet), badOwner},
	} {
		wantAnswer(t, "creating "+what, writer.Create(ctx, test.object, client.DryRunAll), test.cause)
	}
	wantAnswer(t, "a token with no pod", connect(t, c.As(t, account)).Create(ctx, build(name, label, node), client.DryRunAll), "not bound to a pod")

	// The administrator writes the first of each pair, which also shows that other users are not matched.
	for what, test := range map[string]struct {
		before, after *object
		cause         string
	}{
		"taking over from NFD":     {build(name, label, nfdPod, nfdDaemonSet), build(name, label, node), ""},
		"keeping NFD's owners":     {build(name, label, nfdPod), build(name, label, nfdPod, node), ""},
		"a neighbour's":            {build(neighbour.Name, neighbourLabel), build(neighbour.Name, label), "metadata.name"},
		"turning its own outwards": {build(name, label, node), build(name, "other", node), "the label"},
		"one for another node":     {build(name, "other"), build(name, label, node), "the label"},
		"one of another Node":      {build(name, label, neighbour), build(name, label, node), "owned by another Node"},
	} {
		testenv.Must(t, c.Client.Create(ctx, test.before))
		wantAnswer(t, "updating: "+what, change(test.after), test.cause)
		testenv.Must(t, c.Client.Delete(ctx, test.before))
	}

	theirs, own := build(neighbour.Name, neighbourLabel, neighbour), build(name, label, node)
	testenv.Must(t, errors.Join(c.Client.Create(ctx, theirs), c.Client.Create(ctx, own)))
	wantAnswer(t, "deleting a neighbour's", writer.Delete(ctx, theirs), "metadata.name")
	wantAnswer(t, "deleting its own", writer.Delete(ctx, own), "")

	// The token still has the first Node's UID.
	old := build(name, label, node)
	testenv.Must(t, writer.Create(ctx, old))
	testenv.Must(t, c.Client.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	old.SetOwnerReferences([]owner{register(t, c, name)})
	wantAnswer(t, "following a Node that registered again", change(old), "")
}
