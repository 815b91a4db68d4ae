package scale

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/results"
)

// profile records Earmark's CPU from its start, if asked to. The returned function waits for that, and adds the heap.
func (r *run) profile(t *trial, scenario results.Scenario) (finish func()) {
	if r.profiles == "" || t.address == "" {
		return func() {}
	}
	fetch := func(name, query string) {
		testenv.Eventually(t.b, func() error {
			answer, err := http.Get("http://" + t.address + "/debug/pprof/" + name + query)
			if err != nil {
				return err
			}
			defer answer.Body.Close()
			body, err := io.ReadAll(answer.Body)
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(r.profiles, fmt.Sprintf("%s-%d-%s.prof", scenario, t.size, name)), body, 0o644)
		})
	}
	testenv.Must(t.b, os.MkdirAll(r.profiles, 0o755))
	done := make(chan struct{})
	go func() {
		defer close(done)
		fetch("profile", "?seconds="+strconv.Itoa(5+t.size/50))
	}()
	return func() {
		<-done
		fetch("heap", "?gc=1")
	}
}
