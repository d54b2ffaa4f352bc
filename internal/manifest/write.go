package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// Write saves the changed files in place, keeping their permissions and the symbolic
// links that lead to them. All new contents are on disk before the first file is
// replaced, so a failure or an interrupt until then changes none; and each is replaced
// by a rename, so nothing can leave one half written.
func Write(ctx context.Context, revisions []Revision) error {
	revisions = slices.DeleteFunc(slices.Clone(revisions), func(r Revision) bool { return !r.Changed() })
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	staged := make([]stagedFile, len(revisions))
	defer func() {
		for _, s := range staged {
			if s.temp != "" {
				os.Remove(s.temp)
			}
		}
	}()
	_, err := inParallel(len(revisions), func(i int) error {
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err := staged[i].stage(revisions[i]); err != nil {
			return fileError(revisions[i].Name, err)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w; no file was changed", err)
	}
	for i, s := range staged {
		if err := os.Rename(s.temp, s.target); err != nil {
			return fmt.Errorf("%w; %d of %d files were changed, and the rest are as they were", fileError(revisions[i].Name, errors.Unwrap(err)), i, len(staged))
		}
		staged[i].temp = ""
	}
	return nil
}

// A stagedFile is new contents waiting beside the file that they will replace.
type stagedFile struct{ temp, target string }

func (s *stagedFile) stage(r Revision) error {
	s.target = realPath(r.Name)
	info, err := os.Stat(s.target)
	if r.Name == Stdin || err == nil && !info.Mode().IsRegular() {
		return errors.New("only regular files can be written in place")
	}
	if err != nil {
		return err
	}
	current, err := os.ReadFile(s.target)
	if err != nil {
		return err
	}
	if now, err := NewFile(r.Name, current); err != nil || !bytes.Equal(now.text, r.text) {
		return errors.New("changed since it was read")
	}
	temp, err := os.CreateTemp(filepath.Dir(s.target), ".kubestow-*")
	if err != nil {
		return err
	}
	s.temp = temp.Name()
	err = r.writeTo(temp)
	keepOwner(temp, info)
	return errors.Join(err, temp.Chmod(info.Mode()), temp.Sync(), temp.Close())
}
