package chart

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/testenv"
)

// selector matches a metric in a query. Each has a selector, as several installs can share a Prometheus.
var selector = regexp.MustCompile(`(\w+)\{namespace=|label_values\((\w+),`)

// queries returns those of the alerts and the dashboard.
func queries(t *testing.T) []string {
	all := render(t, "--set=prometheus.enable=true,prometheus.alerts.enable=true,prometheus.dashboard.enable=true")
	type query struct {
		Expr string `json:"expr"`
	}
	var queries []string
	type group struct {
		Rules []query `json:"rules"`
	}
	alerts := field[struct {
		Groups []group `json:"groups"`
	}](t, all.find(t, "PrometheusRule", "alerts"), "spec")
	for _, rule := range alerts.Groups[0].Rules {
		queries = append(queries, rule.Expr)
	}
	var dashboard struct {
		Panels     []struct{ Targets []query }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(field[corev1.ConfigMap](t, all.find(t, "ConfigMap", "dashboard")).Data["earmark.json"]), &dashboard))
	if len(queries) == 0 || len(dashboard.Panels) == 0 {
		t.Fatalf("%d alerts and %d panels", len(queries), len(dashboard.Panels))
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, variable.Query)
		}
	}
	return queries
}

// The controller runs with the chart's own arguments, which shows too that it takes them.
func testQueriesNameRealMetrics(t *testing.T, c *testenv.Cluster) {
	container := render(t).pods(t)["controller"].Spec.Containers[0]
	identity, port := c.As(t, "controller"), testenv.FreePort(t)
	args := append(append(container.Command[1:], container.Args...), "-kubeconfig", identity.Kubeconfig, "-port", strconv.Itoa(port))
	controller := testenv.Run(t, testenv.Build(t, "earmark"), args, identity.Env()...)

	var served []byte
	testenv.Eventually(t, func() error {
		if controller.Exited() {
			t.Fatal("the controller exited")
		}
		response, err := http.Get("http://" + testenv.Loopback(port) + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if served, err = io.ReadAll(response.Body); err == nil && !strings.Contains(string(served), "\nearmark_leader 1") {
			return fmt.Errorf("the controller does not lead:\n%s", served)
		}
		return err
	})
	for _, query := range queries(t) {
		matches := selector.FindAllStringSubmatch(query, -1)
		if len(matches) == 0 {
			t.Errorf("%s selects no metric by namespace", query)
		}
		for _, match := range matches {
			if metric := match[1] + match[2]; !regexp.MustCompile(`(?m)^` + metric + `[ {]`).Match(served) {
				t.Errorf("%s: the controller has no metric %s", query, metric)
			}
		}
	}
}
