package cli

import (
	"os"
	"runtime/debug"
)

// relaxCollector trades memory for time in the commands that hold a whole cluster: most of
// what they keep stays in use until they end. The limit holds the largest within 2 GiB.
func relaxCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(1700 << 20)
	}
}
