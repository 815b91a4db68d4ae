package hardware_test

import (
	"fmt"
	"testing"

	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
)

func BenchmarkVirtualFunctions(b *testing.B) {
	for _, count := range []int{200, 2000} {
		h := hosttest.New(b)
		h.AddPCI(sriovCard())
		h.AddVFs(sriovCard(), count)
		for _, name := range []string{"pci.device", "pci.function"} {
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				read := probeOf(b, h, name)
				b.ReportAllocs()
				for b.Loop() {
					if set, err := read(); err != nil || set.Len() < count {
						b.Fatalf("read %d devices, error %v", set.Len(), err)
					}
				}
			})
		}
	}
}

// BenchmarkPoll is what this machine costs an idle agent at each interval.
func BenchmarkPoll(b *testing.B) {
	sources := hardware.Sources("/", "", hardware.DefaultConfig())
	b.ReportAllocs()
	for b.Loop() {
		for _, s := range sources {
			for _, p := range s.Probes {
				if p.Refresh == source.Poll {
					_, _ = p.Read()
				}
			}
		}
	}
}
