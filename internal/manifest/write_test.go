//go:build unix

package manifest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// revisedDirectory makes a.yaml and b.yaml in a new working directory, and revises them.
func revisedDirectory(t *testing.T, prepare func()) []Revision {
	t.Helper()
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.yaml", []byte(web), 0o600))
	must(t, os.WriteFile("b.yaml", []byte(web), 0o600))
	prepare()
	files, err := Load([]string{"."}, nil)
	must(t, err)
	revisions, err := place(files, func(_ string, spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{"pool": "x"} })
	must(t, err)
	return revisions
}

func contents(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func TestWriteKeepsPermissionsAndLinks(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	revisions := revisedDirectory(t, func() {
		must(t, os.Chmod("a.yaml", 0o664))
		must(t, os.WriteFile(outside, []byte(web), 0o600))
		must(t, os.Symlink(outside, "link.yaml"))
		must(t, os.Symlink("b.yaml", "twin.yaml"))
	})
	if len(revisions) != 3 {
		t.Errorf("read %d files, want 3: twin.yaml is b.yaml", len(revisions))
	}
	must(t, Write(t.Context(), revisions))
	for name, want := range map[string]os.FileMode{"a.yaml": 0o664, "b.yaml": 0o600, outside: 0o600, "link.yaml": os.ModeSymlink, "twin.yaml": os.ModeSymlink} {
		info, err := os.Lstat(name)
		must(t, err)
		if info.Mode() != want && info.Mode().Type() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
		if !strings.Contains(contents(t, name), "pool: x") {
			t.Errorf("%s was not changed", name)
		}
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, context.CancelFunc){
		"interrupted":                       func(_ *testing.T, cancel context.CancelFunc) { cancel() },
		"b.yaml: changed since it was read": func(t *testing.T, _ context.CancelFunc) { must(t, os.WriteFile("b.yaml", []byte("# new"), 0o600)) },
	} {
		t.Run(want, func(t *testing.T) {
			revisions := revisedDirectory(t, func() {})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spoil(t, cancel)
			if err := Write(ctx, revisions); err == nil || err.Error() != want+"; no file was changed" {
				t.Errorf("got %v", err)
			}
			if entries, _ := os.ReadDir("."); len(entries) != 2 || contents(t, "a.yaml") != web {
				t.Errorf("the directory holds %v, and a.yaml:\n%s", entries, contents(t, "a.yaml"))
			}
		})
	}
}

func TestMappedFileIsReadAndWritten(t *testing.T) {
	filler := "---\n# " + strings.Repeat("x", mapAboveBytes) + "\n"
	revisions := revisedDirectory(t, func() { must(t, os.WriteFile("a.yaml", []byte(web+filler), 0o600)) })
	if !revisions[0].mapped {
		t.Error("the file was not mapped")
	}
	must(t, Write(t.Context(), revisions))
	if contents(t, "a.yaml") != contents(t, "b.yaml")+filler {
		t.Error("the large file was not changed as the small one was")
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	name := filepath.Join(t.TempDir(), "sparse.yaml")
	must(t, os.WriteFile(name, nil, 0o600))
	must(t, os.Truncate(name, maxFileBytes+1))
	if _, err := Load([]string{name}, nil); err == nil || !strings.Contains(err.Error(), "larger than the limit of 4 GiB") {
		t.Errorf("got %v", err)
	}
}
