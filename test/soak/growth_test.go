package soak

import (
	"fmt"
	"slices"
	"testing"
)

// trend compares one figure in two windows.
type trend struct {
	name        string
	early, late float64
	// allowed is the growth that counts as noise.
	allowed float64
}

func (t trend) grew() bool { return t.late > t.early+t.allowed }

func (t trend) String() string {
	return fmt.Sprintf("%s from %.4g to %.4g, where %.4g more is allowed", t.name, t.early, t.late, t.allowed)
}

// trends compares the second quarter of a run with the last. The first is for warming up.
func trends(samples []sample) []trend {
	quarter := len(samples) / 4
	of := func(name string, allowed float64, summary func([]float64) float64, figure func(sample) float64) trend {
		var values []float64
		for _, s := range samples {
			values = append(values, figure(s))
		}
		return trend{name, summary(values[quarter : 2*quarter]), summary(values[len(values)-quarter:]), allowed}
	}
	// Recent work adds to the heap of some samples. Only a leak raises the least.
	return []trend{
		of("least live heap in MiB", 0.5, slices.Min, func(s sample) float64 { return s.heap }),
		of("median resident MiB", 8, median, func(s sample) float64 { return s.resident }),
		of("median goroutines", 2, median, func(s sample) float64 { return s.goroutines }),
		of("most metric series", 0, slices.Max, func(s sample) float64 { return s.series }),
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestTrendsTellALeakFromNoise(t *testing.T) {
	// As in a run of 20 minutes, each sample comes ten nodes after the last.
	for name, c := range map[string]struct {
		change func(s *sample, i float64)
		want   []string
	}{
		"nothing":                   {func(*sample, float64) {}, nil},
		"warming up":                {func(s *sample, i float64) { s.heap += min(i, 25); s.series += min(i, 25) }, nil},
		"a busy end":                {func(s *sample, i float64) { s.heap += max(0, i-100); s.goroutines += max(0, i-115) }, nil},
		"1 KiB for each node":       {func(s *sample, i float64) { s.heap += i * 10 / 1024 }, []string{"least live heap in MiB"}},
		"memory outside the heap":   {func(s *sample, i float64) { s.resident += i / 5 }, []string{"median resident MiB"}},
		"a goroutine for 100 nodes": {func(s *sample, i float64) { s.goroutines += i / 10 }, []string{"median goroutines"}},
		"one late series":           {func(s *sample, i float64) { s.series += float64(int(i) / 119) }, []string{"most metric series"}},
	} {
		samples := make([]sample, 120)
		for i := range samples {
			sawtooth := float64(i % 6)
			samples[i] = sample{heap: 10 + sawtooth/5, resident: 60 + sawtooth, goroutines: 80 + sawtooth, series: 90}
			c.change(&samples[i], float64(i))
		}
		var got []string
		for _, trend := range trends(samples) {
			if trend.grew() {
				got = append(got, trend.name)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q grew, want %q", name, got, c.want)
		}
	}
}
