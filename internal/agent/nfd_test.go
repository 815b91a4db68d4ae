package agent_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// startNFD runs NFD's worker, which always reads this machine.
func (m *machine) startNFD(worker string, cluster *testenv.Cluster, args ...string) *testenv.Process {
	common := []string{"-kubeconfig", cluster.Kubeconfig, "-config=", "-port", strconv.Itoa(m.port)}
	return testenv.Run(m.t, worker, append(common, args...), append(m.identity.Env(), "NODE_NAME="+m.node.Name)...)
}

func ours(o *nfdv1.NodeFeature) bool {
	return metav1.HasAnnotation(o.ObjectMeta, earmark.AgentAnnotation)
}

func TestTakesOverFromNFDWithTheSameLabels(t *testing.T) {
	worker := repo.NFD(t, "nfd-worker")
	cluster := testenv.Start(t, testenv.Options{})
	cluster.InstallCRDs(t, repo.NFD(t, "crds"))
	cluster.InstallChart(t)
	const options = `
core: {featureSources: [all, fake], labelSources: [all, fake, -storage], labelWhiteList: "^[^m]"}
sources:
  kernel: {configOpts: [HZ, SMP]}
  custom:
  - {name: list, labels: {list: "1"}, matchFeatures: [{feature: fake.attribute, matchExpressions: [attr_1, attr_3=10]}]}
  - {name: scalars, labels: {example.com/scalars: "1"}, matchFeatures: [{feature: fake.instance, matchExpressions: {attr_3: 100, attr_2: true, name: null}}]}
  - {name: miss, labels: {miss: "1"}, matchFeatures: [{feature: fake.instance, matchExpressions: {attr_3: ["1", "2"]}}]}
  - {name: vars, vars: {v: "5"}, matchAny: [{matchFeatures: [{feature: fake.flag, matchName: {op: InRegexp, value: _2$}}]}]}
  - {name: back, labels: {back: "1", invalid: "@fake.attribute.attr_1"}, matchFeatures: [{feature: rule.matched, matchExpressions: {v: {op: Gt, value: 4}}}]}
  - name: template
    labelsTemplate: "{{range .fake.instance}}t-{{.name}}=yes\n{{end}}"
    matchFeatures: [{feature: fake.instance, matchExpressions: [attr_1]}]`

	m := newMachine(t, cluster, "compared")
	m.startNFD(worker, cluster, "-oneshot", "-options", options).Wait()
	theirs := m.until(has("back"))
	m.start("-oneshot", "-options", options, "-host-root=/").Wait()
	got := m.until(ours)
	want := theirs.Spec.Labels
	// NFD finds no numbers in a kernel version with a suffix that it does not expect.
	for _, part := range []string{"major", "minor", "revision"} {
		if key := "feature.node.kubernetes.io/kernel-version." + part; !has(key)(theirs) {
			delete(got.Spec.Labels, key)
		}
	}
	if diff := cmp.Diff(want, got.Spec.Labels); diff != "" {
		t.Errorf("labels (-NFD +Earmark):\n%s", diff)
	}
	if got.UID != theirs.UID || len(got.OwnerReferences) != 1 || got.OwnerReferences[0].UID != m.node.UID || got.ManagedFields != nil {
		t.Errorf("owners are %v, and managed fields %.200v", got.OwnerReferences, got.ManagedFields)
	}
}
