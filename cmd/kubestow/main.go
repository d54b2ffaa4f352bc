// Command kubestow sets pod placement on any workload and checks that it will work.
package main

import (
	"os"

	"github.com/kubestow/kubestow/internal/cli"
)

func main() { os.Exit(cli.Main()) }
