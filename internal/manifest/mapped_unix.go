//go:build unix

package manifest

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile maps a file into memory for the life of the process, or returns nil.
func mapFile(f *os.File, size int) []byte {
	data, err := unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

// dropPages lets go of a mapping's memory. It is read again when next touched.
func dropPages(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) }
