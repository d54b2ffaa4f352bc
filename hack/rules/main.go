// Command rules writes the reference page of the rules to the file it is given.
package main

import (
	"log"
	"os"

	"github.com/kubestow/kubestow/internal/lint"
)

func main() {
	if err := os.WriteFile(os.Args[1], []byte(lint.Reference()), 0o644); err != nil {
		log.Fatal(err)
	}
}
