//go:build unix

package command

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach makes cmd, which must have a context, run with no terminal to prompt
// on, and makes the end of that context kill its descendants too.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// guard kills a process's group if we die first. release kills what is left of
// the group once the process has ended.
func guard(leader *os.Process) (release func()) {
	revoke := onDeath("kill", "-s", "KILL", "--", strconv.Itoa(-leader.Pid))
	return func() {
		_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // usually nothing is
		revoke()
	}
}

// RemoveOnDeath has the paths deleted if this process dies before it calls
// revoke. It is only an effort: a power cut, for one, defeats it.
func RemoveOnDeath(paths ...string) (revoke func()) {
	return onDeath(append([]string{"rm", "-rf", "--"}, paths...)...)
}

// onDeath leaves a command with a shell that waits on a pipe from us. However
// we die, the system closes the pipe; a line on it calls the command off.
func onDeath(args ...string) (revoke func()) {
	cmd := exec.CommandContext(context.Background(), "/bin/sh", append([]string{"-c", `read -r line || "$@"`, "finecomb"}, args...)...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = cmd.Wait()
	}
}
