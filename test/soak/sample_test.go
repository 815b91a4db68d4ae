package soak

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"earmark.dev/earmark/internal/testenv"
)

const mebibyte = 1 << 20

// sample is the controller's size at one time. Memory is in MiB.
type sample struct{ heap, resident, goroutines, series float64 }

func (s sample) String() string {
	return fmt.Sprintf("live heap %.2f MiB, resident %.1f MiB, %.0f goroutines, %.0f series", s.heap, s.resident, s.goroutines, s.series)
}

var heapInProfile = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)$`)

// measure lets the controller finish the work in hand, which it has when two readings of its heap agree.
func measure(t *testing.T, address string) (s sample) {
	testenv.Eventually(t, func() error {
		last := s.heap
		if s.heap = liveHeap(t, address); math.Abs(s.heap-last) > 0.1 {
			return fmt.Errorf("the heap does not come to rest: %.2f MiB, then %.2f", last, s.heap)
		}
		return nil
	})
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(get(t, address+"/metrics")))
	testenv.Must(t, err)
	gauge := func(name string) float64 {
		if families[name] == nil {
			t.Fatalf("the controller has no metric %s", name)
		}
		return families[name].GetMetric()[0].GetGauge().GetValue()
	}
	s.resident, s.goroutines = gauge("process_resident_memory_bytes")/mebibyte, gauge("go_goroutines")
	for _, family := range families {
		s.series += float64(len(family.GetMetric()))
	}
	return s
}

// liveHeap reads the profile, which follows a collection. The heap in the metrics has garbage in it.
func liveHeap(t *testing.T, address string) float64 {
	found := heapInProfile.FindSubmatch(get(t, address+"/debug/pprof/heap?gc=1&debug=1"))
	if found == nil {
		t.Fatal("the heap profile has no HeapAlloc")
	}
	heap, err := strconv.ParseFloat(string(found[1]), 64)
	testenv.Must(t, err)
	return heap / mebibyte
}

func get(t *testing.T, url string) []byte {
	answer, err := (&http.Client{Timeout: testenv.Patience}).Get(url)
	testenv.Must(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	testenv.Must(t, err)
	if answer.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", url, answer.Status, body)
	}
	return body
}
