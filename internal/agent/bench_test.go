package agent_test

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/source/local"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func reportFootprint(b *testing.B, p *testenv.Process) {
	process, err := procfs.NewProc(p.PID())
	testenv.Must(b, err)
	stat, err := process.Stat()
	testenv.Must(b, err)
	status, err := process.NewStatus()
	testenv.Must(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(status.VmRSS)/(1<<20), "resident-MiB")
	b.ReportMetric(float64(status.VmHWM)/(1<<20), "peak-MiB")
	b.ReportMetric(float64(status.RssAnon)/(1<<20), "anonymous-MiB")
	b.ReportMetric(stat.CPUTime(), "CPU-s")
}

// BenchmarkFootprint gives the resident memory and CPU time of each program after a publish and an idle 70 s on this machine.
func BenchmarkFootprint(b *testing.B) {
	cluster := testenv.Start(b, testenv.Options{})
	cluster.InstallCRDs(b)
	cluster.InstallChart(b)
	measure := func(b *testing.B, m *machine, p *testenv.Process) {
		m.until(has("feature.node.kubernetes.io/kernel-version.full"))
		time.Sleep(70 * time.Second)
		reportFootprint(b, p)
	}
	b.Run("earmark", func(b *testing.B) {
		m := newMachine(b, cluster, "earmark")
		measure(b, m, m.start("-host-root=/"))
	})
	b.Run("nfd", func(b *testing.B) {
		m := newMachine(b, cluster, "nfd")
		measure(b, m, m.startNFD(repo.NFD(b, "nfd-worker"), cluster))
	})
}

// BenchmarkNewFile is the time from writing a file in features.d until the NodeFeature has its label.
func BenchmarkNewFile(b *testing.B) {
	cluster := testenv.Start(b, testenv.Options{})
	cluster.InstallCRDs(b)
	cluster.InstallChart(b)
	m := newMachine(b, cluster, "timed")
	m.start()
	m.until(ours)
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		time.Sleep(time.Second) // stay below the agent's limit on writes
		b.StartTimer()
		name := "label-" + strconv.Itoa(i)
		m.Write(local.Dir+"/"+name, name)
		m.until(has(name))
	}
}

// BenchmarkLargeHost gives the footprint of an agent with 2,000 virtual functions, 1,000 feature files and 500 custom
// rules, once it has published and followed ten changes, and the size of its NodeFeature.
func BenchmarkLargeHost(b *testing.B) {
	cluster := testenv.Start(b, testenv.Options{})
	cluster.InstallCRDs(b)
	cluster.InstallChart(b)
	for _, form := range []string{"compact", "full"} {
		b.Run(form, func(b *testing.B) {
			m := newMachine(b, cluster, form)
			m.AddNetworkVFs(2000)
			m.AddFeatureFiles(local.Dir, 1000)
			m.Write("custom.d/rules", hosttest.CustomRules(500))
			p := m.start("-publish-form", form, "-custom-dir", m.Path("custom.d"))
			object := m.until(has("cards-499"))
			for i := range 10 {
				name := "label-" + strconv.Itoa(i)
				m.Write(local.Dir+"/"+name, name)
				object = m.until(has(name), not(holds("too many")))
			}
			reportFootprint(b, p)
			text, err := json.Marshal(object)
			testenv.Must(b, err)
			b.ReportMetric(float64(len(text))/(1<<10), "object-KiB")
		})
	}
}
