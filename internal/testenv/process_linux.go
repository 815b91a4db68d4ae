package testenv

import "syscall"

// childAttributes ends children with a test that timed out, and keeps the terminal's Ctrl-C for their parent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
