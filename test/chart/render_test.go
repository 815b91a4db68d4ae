// Package chart tests the Helm chart: what it renders, and what a real API server makes of that.
package chart

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

const everything = "--values=testdata/everything.yaml"

type objects []*unstructured.Unstructured

// template runs helm template with more arguments. Hooks are included.
func template(t *testing.T, args ...string) (string, error) {
	t.Helper()
	args = append([]string{"template", testenv.Release, repo.Path(t, "charts", "earmark"), "--namespace", testenv.Namespace}, args...)
	out, err := exec.Command(testenv.Tool(t, "helm"), args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("helm %v: %s", args, exit.Stderr)
	}
	return string(out), err
}

func render(t *testing.T, args ...string) objects {
	t.Helper()
	text, err := template(t, args...)
	testenv.Must(t, err)
	return testenv.Decode(t, text)
}

// field converts what an object has at a path.
func field[T any](t *testing.T, o *unstructured.Unstructured, path ...string) T {
	t.Helper()
	var typed T
	content, _, err := unstructured.NestedMap(o.Object, path...)
	testenv.Must(t, err)
	testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(content, &typed))
	return typed
}

func component(o *unstructured.Unstructured) string { return o.GetLabels()[earmark.ComponentLabel] }

func (all objects) find(t *testing.T, kind, name string) *unstructured.Unstructured {
	t.Helper()
	for _, o := range all {
		if o.GetKind() == kind && component(o) == name {
			return o
		}
	}
	t.Fatalf("the chart has no %s for %s", kind, name)
	return nil
}

// pods returns the pod template of each component and hook.
func (all objects) pods(t *testing.T) map[string]corev1.PodTemplateSpec {
	t.Helper()
	pods := map[string]corev1.PodTemplateSpec{}
	for _, o := range all {
		switch o.GetKind() {
		case "Deployment", "DaemonSet", "Job":
			pods[component(o)] = field[corev1.PodTemplateSpec](t, o, "spec", "template")
		}
	}
	return pods
}

// everyPod has the pods of both ways to install.
func everyPod(t *testing.T) map[string]corev1.PodTemplateSpec {
	t.Helper()
	pods := render(t, everything).pods(t)
	maps.Copy(pods, render(t, "--set=operator.enable=true,operator.nodeFeatureDiscovery.create=true").pods(t))
	return pods
}
