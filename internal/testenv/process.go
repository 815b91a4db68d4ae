package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a running program. It is killed when the test ends, and a failed test shows the end of its output.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Run starts a program, with env added to the environment.
func Run(t TB, path string, args []string, env ...string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(path, args...), log: filepath.Join(t.TempDir(), filepath.Base(path)+".log"), done: make(chan struct{})}
	log, err := os.Create(p.log)
	Must(t, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.SysProcAttr = childAttributes()
	Must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reports the exit code.
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("end of the output of %s:\n%s", filepath.Base(path), p.Tail(25))
		}
	})
	return p
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the process has printed.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// Tail is the last lines of Output.
func (p *Process) Tail(lines int) string {
	all := strings.Split(p.Output(), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the exit code. A process that outlasts Patience is killed, which gives -1.
func (p *Process) Wait() int {
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(s os.Signal) { _ = p.cmd.Process.Signal(s) }

// Stop asks the process to end, and returns its exit code.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.done
}

// FreePort returns an unused loopback port below the range for outgoing connections,
// so that none of those takes it while a server restarts.
func FreePort(t TB) int {
	t.Helper()
	var errs []error
	for range 100 {
		port := 10_000 + rand.IntN(22_000)
		l, err := net.Listen("tcp", Loopback(port))
		if err == nil {
			Must(t, l.Close())
			return port
		}
		errs = append(errs, err)
	}
	t.Fatalf("no free port: %v", errors.Join(errs...))
	return 0
}

// Loopback is host:port for a port on the loopback address.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
