package discover

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/source/local"
)

// BenchmarkHost gives the CPU time of the first reading, of an idle poll, and of the reading after one feature file changes.
func BenchmarkHost(b *testing.B) {
	for _, size := range []struct{ vfs, files, rules, cpus int }{
		{vfs: 200}, {vfs: 2000}, {files: 100}, {files: 1000}, {rules: 50}, {rules: 500}, {cpus: 52}, {cpus: 512},
		{200, 100, 50, 52}, {2000, 1000, 500, 512},
	} {
		b.Run(fmt.Sprintf("vfs=%d,files=%d,rules=%d,cpus=%d", size.vfs, size.files, size.rules, size.cpus), func(b *testing.B) {
			h := hosttest.New(b)
			h.AddNetworkVFs(size.vfs)
			h.AddFeatureFiles(local.Dir, size.files)
			h.Write("custom.d/rules", hosttest.CustomRules(size.rules))
			for id := range size.cpus {
				h.AddCPU(id, id%2, fmt.Sprint(id))
			}
			time.Sleep(source.SettleTime)

			var d *Discoverer
			measure := func(name string, prepare func(round int)) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					start := cpuTime(b)
					for round := 0; b.Loop(); round++ {
						prepare(round)
						if r := d.refresh(); r.Unreadable != nil || r.Warnings != nil || len(r.Labels) < 3*size.files+size.rules/5 {
							b.Fatalf("%d labels, unreadable %v, warnings %q", len(r.Labels), r.Unreadable, r.Warnings)
						}
					}
					b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "CPU-ms/op")
				})
			}
			restart := func(int) { d = New(Host{Root: h.Root, CustomDir: h.Path("custom.d")}, config.Default()) }
			measure("first", restart)
			restart(0)
			d.refresh()
			measure("poll", func(int) { d.markPolled() })
			measure("change", func(round int) {
				h.Write(local.Dir+"/changing", fmt.Sprint("round=", round))
				d.folderStale = true
			})
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
