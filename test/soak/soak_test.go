package soak

import (
	"os"
	"strconv"
	"testing"
	"time"

	"earmark.dev/earmark/internal/testenv"
)

const (
	// Each step replaces a node.
	step = time.Second
	// stepsPerEdit is how many pass between two edits of a rule or group, and stepsPerSample between two samples.
	stepsPerEdit, stepsPerSample = 3, 10
	// shortest leaves the controller time to fill its bounded caches before the early window.
	shortest = 10 * time.Minute
)

func TestSoak(t *testing.T) {
	setting := os.Getenv("SOAK_LENGTH")
	if setting == "" {
		t.Skip("run make soak")
	}
	length, err := time.ParseDuration(setting)
	if err != nil || length < shortest {
		t.Fatalf("the length must be a time of at least %s, such as 20m, not %q", shortest, setting)
	}
	w := newWorld(t)
	port := testenv.FreePort(t)
	controller := testenv.Run(t, testenv.Build(t, "earmark"), []string{
		"controller", "-kubeconfig", w.As(t, "controller").Kubeconfig, "-bind-address", "127.0.0.1", "-port", strconv.Itoa(port),
		"-enable-leader-election", "-enable-taints", "-gc-grace", "10s", "-profile",
	}, w.Env()...)
	testenv.Eventually(t, w.check)

	var samples []sample
	start, tick := time.Now(), time.Tick(step)
	for steps := 1; time.Since(start) < length; steps++ {
		<-tick
		if controller.Exited() {
			t.Fatal("the controller exited")
		}
		if steps%stepsPerSample == 0 {
			samples = append(samples, measure(t, "http://"+testenv.Loopback(port)))
			t.Logf("%7s %s", time.Since(start).Round(time.Second), samples[len(samples)-1])
		}
		if w.replaceNode(); steps%stepsPerEdit == 0 {
			w.editObject()
		}
	}

	testenv.Eventually(t, w.check)
	t.Logf("Labels, groups and FeatureSets are right after %d nodes have left and %d edits of rules and groups", w.joined-fleetSize, w.edits)
	for _, trend := range trends(samples) {
		if trend.grew() {
			t.Errorf("grew: %s", trend)
		} else {
			t.Logf("flat: %s", trend)
		}
	}
}
