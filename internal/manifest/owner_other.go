//go:build !unix

package manifest

import "os"

// keepOwner has nothing to do where a new file takes its rights from its directory.
func keepOwner(*os.File, os.FileInfo) {}
