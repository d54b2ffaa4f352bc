//go:build !unix

package manifest

import "os"

func mapFile(*os.File, int) []byte { return nil }

func dropPages([]byte) {}
