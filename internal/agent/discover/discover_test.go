package discover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/source/local"
)

func configured(t *testing.T, options string) config.Config {
	t.Helper()
	c, _, err := config.Load("", options, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// device is a probe whose answer the test sets. It gives the label <name>-value.
type device struct {
	name   string
	reads  atomic.Int32
	answer atomic.Pointer[func() (string, error)]
}

func (d *device) set(value string, err error) {
	d.answer.Store(new(func() (string, error) { return value, err }))
}

func (d *device) source(refresh source.Refresh) source.Source {
	d.set("1", nil)
	name := d.name + ".device"
	return source.Source{Name: d.name, Probes: []source.Probe{{
		Features: []string{name}, LabelPrefixes: []string{d.name + "-"}, Subsystems: []string{d.name}, Refresh: refresh,
		Read: func() (feature.Map, error) {
			d.reads.Add(1)
			value, err := (*d.answer.Load())()
			return feature.Map{name: feature.Attributes(map[string]string{"value": value})}, err
		},
		Labels: func(m feature.Map) map[string]string {
			return map[string]string{d.name + "-value": m[name].Attributes().Value("value")}
		},
	}}}
}

func TestRunReadsOnlyWhatMayHaveChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pci, cpu := &device{name: "pci"}, &device{name: "cpu"}
		d := newWith([]source.Source{pci.source(source.Poll), cpu.source(source.Once)}, Host{}, configured(t, "core: {featureSources: [pci, cpu]}"))
		events := make(chan func(string), 1)
		d.watchDevices = func(_ context.Context, changed func(string)) error { events <- changed; return nil }
		var mutex sync.Mutex
		var last Result
		go d.Run(t.Context(), func(r Result) { mutex.Lock(); defer mutex.Unlock(); last = r })
		event := <-events
		after := func(wait time.Duration, want string) {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			mutex.Lock()
			defer mutex.Unlock()
			got := fmt.Sprintf("reads %d %d, value %s %s, unreadable %v", pci.reads.Swap(0), cpu.reads.Swap(0),
				last.Labels["feature.node.kubernetes.io/pci-value"], last.Features["pci.device"].Attributes().Value("value"), last.Unreadable)
			if got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
		after(0, "reads 1 1, value 1 1, unreadable []")
		after(time.Minute, "reads 1 0, value 1 1, unreadable []")

		pci.set("2", nil)
		event("block")
		after(time.Second, "reads 0 0, value 1 1, unreadable []")
		for range 100 {
			event("pci")
		}
		after(deviceDelay, "reads 1 0, value 2 2, unreadable []")
		after(deviceRecheck, "reads 1 0, value 2 2, unreadable []")

		pci.set("", errors.New("EIO"))
		event("pci")
		after(deviceDelay, "reads 1 0, value 2 2, unreadable [{[pci.device] [pci-] EIO} {[] [custom/rdma.capable] built-in rule rdma.capable: pci.device could not be told: EIO}]")
		pci.set("3", nil)
		after(firstRetry, "reads 1 0, value 3 3, unreadable []")
		after(deviceRecheck, "reads 1 0, value 3 3, unreadable []")

		release := make(chan struct{})
		pci.answer.Store(new(func() (string, error) { <-release; return "", errors.New("late") }))
		event(anySubsystem)
		time.Sleep(time.Hour)
		mutex.Lock()
		if !strings.Contains(fmt.Sprint(last.Unreadable), "took more than 10s") || pci.reads.Swap(0) != 1 || d.Healthy() != nil {
			t.Errorf("with a read that hangs: %v, %v", last.Unreadable, d.Healthy())
		}
		mutex.Unlock()
		pci.set("4", nil)
		close(release)
		time.Sleep(maxRetry)
		synctest.Wait()
		if got := last.Labels["feature.node.kubernetes.io/pci-value"]; got != "4" {
			t.Errorf("after the read returned, the value is %s", got)
		}
	})
}

func TestFiltersAndPrecedence(t *testing.T) {
	host := hosttest.New(t)
	host.AddGPUs(1)
	const gpu = "feature.node.kubernetes.io/pci-0302_10de.present"
	host.Write(local.Dir+"/a", "shared=file\nbad key=1\nbad-value=a b\nexample.com/kept=1\n"+gpu+"=overridden")
	long := time.Now().Add(-time.Hour)
	for _, name := range []string{local.Dir + "/a", local.Dir} {
		if err := os.Chtimes(host.Path(name), long, long); err != nil {
			t.Fatal(err)
		}
	}
	const rules = `
sources:
  custom:
  - {name: r, labels: {shared: rule, ruled: 1}, matchFeatures: [{feature: pci.device, matchExpressions: [vendor=10de]}]}`
	for core, want := range map[string]string{
		"{labelSources: [pci, custom, local]}":                           "example.com/kept=1<features.d/a " + gpu + "=overridden<features.d/a ruled=1<custom/r shared=file<features.d/a, 2 warnings, pci true",
		"{labelSources: [pci, custom], noPublishFeatures: ['pci.*']}":    gpu + "=true< ruled=1<custom/r shared=rule<custom/r, 0 warnings, pci false",
		"{labelSources: [pci, custom], featureSources: [all, -pci]}":     ", 0 warnings, pci false",
		"{labelSources: [all], labelWhiteList: '^(kept|pci-.*present)'}": "example.com/kept=1<features.d/a " + gpu + "=overridden<features.d/a, 0 warnings, pci true",
	} {
		r := New(Host{Root: host.Root}, configured(t, "core: "+core+rules)).Once(t.Context())
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
			labels = append(labels, key+"="+r.Labels[key]+"<"+r.Origins[key])
		}
		if got := fmt.Sprintf("%s, %d warnings, pci %t", strings.Join(labels, " "), len(r.Warnings), r.Features["pci.device"] != nil); got != want {
			t.Errorf("for %s\ngot  %s\nwant %s\n%q", core, got, want, r.Warnings)
		}
	}
}

func TestAStormOfEventsLeavesTimeToRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pci := &device{name: "pci"}
		d := newWith([]source.Source{pci.source(source.Once)}, Host{}, configured(t, "core: {featureSources: [pci]}"))
		quick := *pci.answer.Load()
		pci.answer.Store(new(func() (string, error) { time.Sleep(400 * time.Millisecond); return quick() }))
		d.watchDevices = func(ctx context.Context, changed func(string)) error {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				changed("pci")
			}
			return nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), 19*time.Second)
		defer cancel()
		d.Run(ctx, func(Result) {})
		if reads := pci.reads.Load(); reads != 10 {
			t.Errorf("there were %d readings of 0.4 s in 19 s, want one every 2 s", reads)
		}
	})
}

func TestNamesFromTheHostStayText(t *testing.T) {
	host := hosttest.New(t)
	host.Write(local.Dir+"/a\x1b[2J\nb", strings.Repeat("not a key\n=\n", 9))
	host.Write(local.Dir+"/b\a", "\x00")
	host.Write(local.Dir+"/caf\xe8", "grave")
	host.Write(local.Dir+"/caf\xe9", "acute")
	for n := range 2 * maxWarnings {
		host.Write(fmt.Sprint(local.Dir, "/d", n), "bad key")
	}
	d := New(Host{Root: host.Root}, configured(t, "core: {labelSources: [local]}"))
	r := d.refresh()
	said := fmt.Sprint(r.Warnings, r.Unreadable[len(r.Unreadable)-1].Reason)
	if strings.ContainsAny(said, "\x1b\n\a") || !strings.Contains(said, `a\x1b[2J\nb:2: no key`) || !strings.Contains(said, `b\a: it has NUL`) {
		t.Errorf("it said %q", said)
	}
	if last := r.Warnings[len(r.Warnings)-1]; len(r.Warnings) != maxWarnings+1 || last != "106 more warnings are not shown" {
		t.Errorf("there are %d warnings, and the last is %q", len(r.Warnings), last)
	}
	encoded, err := report.Encode(r.Report, report.Compact)
	var stored report.Object
	if stored.Annotate(nil, encoded.Annotations); err != nil || stored.Fault != "" || stored.Origins.Len() != 2 {
		t.Errorf("a reader finds the origins %v, with the fault %q; error %v", stored.Origins.Map(), stored.Fault, err)
	}
}
