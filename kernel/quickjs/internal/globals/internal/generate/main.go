// Command generate rewrites the dist folder of package globals, from that package's directory.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals/internal/bundle"
)

func main() {
	files, err := bundle.Build()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join("dist", name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
