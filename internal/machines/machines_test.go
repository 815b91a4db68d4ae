package machines_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

const (
	verdict  = "HealthCheckSucceeded"
	owner    = "OwnerRemediated"
	external = "ExternallyRemediated"
	allowed  = "RemediationAllowed"
	waiting  = "False/WaitingForRemediation"
	healthy  = "True/HealthCheckSucceeded"
	note     = "node.cluster.x-k8s.io/note"
)

// TestMachines runs on two real API servers. Each subtest has a namespace, a Cluster and a run of the command to itself.
func TestMachines(t *testing.T) {
	mgmt, workload := management.Start(t), testenv.Start(t, testenv.Options{})
	mgmt.StartControllerManager(t, "garbagecollector")
	run := func(t *testing.T, parallel bool, tests map[string]func(*site)) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				if parallel {
					t.Parallel()
				}
				s := &site{T: t, mgmt: mgmt, workload: workload, proxy: management.NewProxy(t, workload.Identity)}
				s.cluster = mgmt.AddCluster(t, name, "c", s.proxy.Identity)
				test(s)
			})
		}
	}
	t.Run("standalone", func(t *testing.T) {
		run(t, true, map[string]func(*site){
			"sync": testSync, "patterns": testClusterPatterns, "facts": testFacts, "matching": testMatching, "pause": testPause,
			"scope": testScope, "secrets": testBadSecrets, "fight": testCompetingWriter, "zero": testScaleFromZero,
			"owner": testOwnerRemediation, "external": testExternalRemediation, "lookalike": testInfrastructureIsNoRequest,
			"no-node": testMissingNodes, "outage": testOutage, "stale": testStaleCache, "budget": testBudget,
			"report": testReportOnly, "topology": testTopology, "collected": testGarbageCollection,
			"late": testLateProvider, "refused": testRefusedWrite,
		})
	})
	// A sign of Cluster API's manager shows in every namespace.
	run(t, false, map[string]func(*site){"beside": testBeside, "signs": testSigns, "take-over": testTakeOver, "blind": testDetectionFails})
}

func TestBadFlagsStopStartUp(t *testing.T) {
	for arg, want := range map[string]string{
		"--additional-sync-machine-annotations=a(": `flag -additional-sync-machine-annotations: pattern "a(": error parsing regexp: missing closing )`,
		"--additional-sync-machine-labels=a,":      "a pattern is empty",
		"--mode=alone":                             `-mode: "alone" is not auto, beside or take-over`,
		"--namespace=a,b":                          "one namespace",
		"--workload-qps=0":                         "above zero",
	} {
		if err := machines.Run(t.Context(), []string{arg}, io.Discard); daemon.ExitCode(err) != daemon.ExitUsage || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arg, err, want)
		}
	}
}

// site is one subtest's part of the two clusters.
type site struct {
	*testing.T
	mgmt     management.Cluster
	workload *testenv.Cluster
	proxy    *management.Proxy
	cluster  *clusterv1.Cluster
	port     int
}

// start runs the command with the chart's RBAC, until the test ends or the result is called.
func (s *site) start(args ...string) (stop func()) {
	s.port = testenv.FreePort(s)
	args = slices.Concat(s.mgmt.Args(s, s.port), []string{"-namespace", s.cluster.Namespace, "-workload-probe-interval=200ms"}, args)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := machines.Run(ctx, args, io.Discard); err != nil {
			s.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	s.Cleanup(stop)
	return stop
}

// pair returns a Machine and its Node, which are not created yet.
func (s *site) pair(name string) (*clusterv1.Machine, *corev1.Node) {
	name = s.cluster.Namespace + "-" + name
	return management.NewMachine(s.cluster, name), management.NewNode(name)
}

// add creates a Machine and its Node.
func (s *site) add(name string) (*clusterv1.Machine, *corev1.Node) {
	m, node := s.pair(name)
	s.create(node, m)
	return m, node
}

func (s *site) client(obj client.Object) client.Client {
	if _, ok := obj.(*corev1.Node); ok {
		return s.workload.Client
	}
	return s.mgmt.Client
}

func (s *site) create(objects ...client.Object) {
	s.Helper()
	for _, obj := range objects {
		management.Create(s, s.client(obj), obj)
	}
}

func (s *site) delete(obj client.Object) {
	s.Helper()
	testenv.Must(s, s.client(obj).Delete(context.Background(), obj))
}

func (s *site) edit(obj client.Object, change func()) {
	s.Helper()
	management.Edit(s, s.client(obj), obj, change)
}

func (s *site) editStatus(obj client.Object, change func()) {
	s.Helper()
	management.EditStatus(s, s.client(obj), obj, change)
}

func (s *site) annotate(obj client.Object, key, value string) {
	s.Helper()
	s.edit(obj, func() { obj.GetAnnotations()[key] = value })
}

// setReady gives a Node a Ready status that it has had for that long.
func (s *site) setReady(node *corev1.Node, status corev1.ConditionStatus, age time.Duration) {
	s.Helper()
	s.editStatus(node, func() { management.SetReady(node, status, time.Now().Add(-age)) })
}

func (s *site) await(obj client.Object, ok func() bool) {
	s.Helper()
	management.Await(s, s.client(obj), obj, ok)
}

type conditioned interface {
	client.Object
	capi.Object
}

func (s *site) awaitCondition(obj conditioned, kind, want string) {
	s.Helper()
	s.await(obj, func() bool { return management.Condition(obj, kind) == want })
}

// expectCondition reads the object once.
func (s *site) expectCondition(obj conditioned, kind, want string) {
	s.Helper()
	if s.refresh(obj); management.Condition(obj, kind) != want {
		s.Errorf("%s of %s = %v, want %q", kind, obj.GetName(), capi.Get(obj, kind), want)
	}
}

func (s *site) refresh(obj client.Object) {
	s.Helper()
	testenv.Must(s, s.client(obj).Get(context.Background(), client.ObjectKeyFromObject(obj), obj))
}

func (s *site) awaitReport(check *clusterv1.MachineHealthCheck, text string) {
	s.Helper()
	s.await(check, func() bool { return strings.Contains(check.Annotations[v1alpha1.HealthAnnotation], text) })
}

func (s *site) awaitGone(obj client.Object) {
	s.Helper()
	testenv.Eventually(s, func() error {
		if err := s.client(obj).Get(context.Background(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", obj.GetName()), err)
		}
		return nil
	})
}

func (s *site) awaitEvent(obj client.Object, reason string) {
	s.Helper()
	testenv.Eventually(s, func() error {
		var events corev1.EventList
		err := s.mgmt.Client.List(context.Background(), &events, client.MatchingFields{"involvedObject.uid": string(obj.GetUID()), "reason": reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("%s has no Event %s", obj.GetName(), reason)
		}
		return err
	})
}

// provided names one of the provider's objects.
func (s *site) provided(group, kind, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(group + "/" + management.Version)
	obj.SetKind(kind)
	obj.SetNamespace(s.cluster.Namespace)
	obj.SetName(name)
	return obj
}

func tainted(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
