//go:build unix

package manifest

import (
	"os"
	"syscall"
)

// keepOwner gives f the group and owner of another file, as far as the user may.
func keepOwner(f *os.File, of os.FileInfo) {
	if stat, ok := of.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(-1, int(stat.Gid))
		_ = f.Chown(int(stat.Uid), -1)
	}
}
