// Package live tests --live and snapshot on a real control plane.
package live

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/test/controlplane"
)

// A user runs kubestow with one kubeconfig.
type user struct {
	t          *testing.T
	kubeconfig string
}

func newUser(t *testing.T, config *rest.Config) user {
	return user{t, controlplane.Kubeconfig(t, config)}
}

func (u user) try(program string, args ...string) (stdout, stderr string, code int) {
	u.t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+u.kubeconfig)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			u.t.Fatal(err)
		}
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// run fails the test if kubestow could not do its job.
func (u user) run(args ...string) (stdout, stderr string) {
	u.t.Helper()
	stdout, stderr, code := u.try(controlplane.Binary(u.t, "cmd/kubestow"), args...)
	if code != 0 && code != 1 {
		u.t.Fatalf("kubestow %q exited with %d: %s", args, code, stderr)
	}
	return stdout, stderr
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
