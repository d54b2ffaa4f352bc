package controlplane

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// A group is a set of processes and a scratch directory. Its leader is a shell
// that removes both when its stdin closes, which the kernel sees to even if the
// test binary is killed.
type group struct {
	dir      string
	leader   *exec.Cmd
	lifeline io.Closer
}

func newGroup(t testing.TB) *group {
	t.Helper()
	dir, err := os.MkdirTemp("", "kubestow-controlplane-") //nolint:usetesting // may outlive t
	must(t, err)
	leader := exec.Command("sh", "-c", `read -r _; rm -rf "$0"; kill -s KILL 0`, dir)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	must(t, err)
	must(t, leader.Start())
	return &group{dir: dir, leader: leader, lifeline: lifeline}
}

func (g *group) stop() {
	_ = g.lifeline.Close()
	_ = g.leader.Wait() // it kills itself too
}

func (g *group) write(t testing.TB, name string, data []byte) (path string) {
	t.Helper()
	path = filepath.Join(g.dir, name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func (g *group) run(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	log, err := os.CreateTemp(g.dir, filepath.Base(program)+"-*.log")
	must(t, err)
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	must(t, cmd.Start())

	p := &Process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	return p
}

// Run starts a program, such as a controller, that is killed when t ends. If t has
// failed by then, the end of the program's output is logged.
func (c *Cluster) Run(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	p := c.group.run(t, program, args...)
	t.Cleanup(func() {
		_ = p.Stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("%s:\n%s", filepath.Base(program), p.tail())
		}
	})
	return p
}

// A Process is a program that runs beside the tests.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
	err    error
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stop sends a signal, waits for the process to end, and returns how it did.
func (p *Process) Stop(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // fails only if it has ended already
	<-p.exited
	return p.err
}

// MustBeRunning fails t if the process has ended.
func (p *Process) MustBeRunning(t testing.TB) {
	t.Helper()
	select {
	case <-p.exited:
		t.Fatalf("%s ended: %v\n%s", p.cmd.Path, p.err, p.tail())
	default:
	}
}

// Output returns what the process has written to stdout and stderr so far.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

func (p *Process) tail() string {
	output := p.Output()
	return output[max(0, len(output)-6000):]
}
