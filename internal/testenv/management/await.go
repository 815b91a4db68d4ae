package management

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv"
)

// Await reads obj afresh until ok holds.
func Await(t testenv.TB, c client.Client, obj client.Object, ok func() bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := c.Get(context.Background(), client.ObjectKeyFromObject(obj), obj); err != nil || ok() {
			return err
		}
		obj.SetManagedFields(nil)
		text, _ := yaml.Marshal(obj)
		return fmt.Errorf("not as expected:\n%s", text)
	})
}

// Condition gives a condition as Status/Reason, or "" if it is absent.
func Condition(obj capi.Object, kind string) string {
	if c := capi.Get(obj, kind); c != nil {
		return string(c.Status) + "/" + c.Reason
	}
	return ""
}

// Metric sums the series whose names and labels begin with prefix, as a program on that loopback port serves them.
func Metric(port int, prefix string) (float64, error) {
	response, err := http.Get("http://" + testenv.Loopback(port) + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	sum := 0.0
	for line := range strings.SplitSeq(string(text), "\n") {
		if strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			sum += value
		}
	}
	return sum, err
}
