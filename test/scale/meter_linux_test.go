package scale

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"earmark.dev/earmark/internal/testenv"
)

// cpu is the CPU time that a process has used. /proc counts in steps of 10 ms, too coarse for an idle agent.
func cpu(b *testing.B, p *testenv.Process) time.Duration {
	if p.Exited() {
		b.Fatalf("a measured process has exited:\n%s", p.Tail(20))
	}
	var used unix.Timespec
	clock := int32(^p.PID()<<3 | 2) // as clock_getcpuclockid(3) makes it
	testenv.Must(b, unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}

func status(b *testing.B, p *testenv.Process) procfs.ProcStatus {
	proc, err := procfs.NewProc(p.PID())
	testenv.Must(b, err)
	status, err := proc.NewStatus()
	testenv.Must(b, err)
	return status
}

func mebibytes(size uint64) float64 { return float64(size) / (1 << 20) }

// peak is the most resident memory that a process has had, in MiB.
func peak(b *testing.B, p *testenv.Process) float64 { return mebibytes(status(b, p).VmHWM) }

// quiet waits until the API server and the controller, if any, have finished the work of the last step.
func (s *site) quiet(controller *testenv.Process) {
	const window = 300 * time.Millisecond
	used := func() (server, own time.Duration) {
		if controller != nil {
			own = cpu(s.b, controller)
		}
		return cpu(s.b, s.APIServer), own
	}
	for start := time.Now(); time.Since(start) < 3*testenv.Patience; {
		server, own := used()
		time.Sleep(window)
		if serverNow, ownNow := used(); serverNow-server < window/5 && ownNow-own < window/50 {
			return
		}
	}
	s.b.Fatal("the cluster never came to rest")
}

// writes counts, from the API server's metrics, all requests so far to change these resources, even ones that changed nothing.
func (s *site) writes(resources ...string) float64 {
	text, err := s.clients.Raw.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(context.Background())
	testenv.Must(s.b, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	testenv.Must(s.b, err)
	total := 0.0
	for _, series := range families["apiserver_request_total"].GetMetric() {
		labels := map[string]string{}
		for _, pair := range series.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		if slices.Contains(resources, labels["resource"]) && !slices.Contains([]string{"GET", "LIST", "WATCH"}, labels["verb"]) {
			total += series.GetCounter().GetValue()
		}
	}
	return total
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }
