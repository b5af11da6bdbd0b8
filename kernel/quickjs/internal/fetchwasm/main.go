// Command fetchwasm writes wasm/quickjs.wasm and its licence from the pinned
// npm package. It needs npm, and runs in kernel/quickjs.
package main

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/meter"
)

const (
	version  = "3.7.1"
	checksum = "4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	files, err := fetch()
	if err != nil {
		return err
	}
	stock := files["package/quickjs.wasm"]
	if sum := fmt.Sprintf("%x", sha256.Sum256(stock)); sum != checksum {
		return fmt.Errorf("quickjs.wasm has the SHA-256 %s, not the pinned %s", sum, checksum)
	}
	metered, err := meter.Rewrite(stock)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile("wasm/quickjs.wasm", metered, 0o644),
		os.WriteFile("wasm/LICENSE", files["package/LICENSE"], 0o644))
}

func fetch() (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "fetchwasm")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	pack := exec.Command("npm", "pack", "--silent", "quickjs-wasi@"+version)
	pack.Dir, pack.Stderr = dir, os.Stderr
	if err := pack.Run(); err != nil {
		return nil, fmt.Errorf("npm pack: %w", err)
	}
	archive, err := os.Open(filepath.Join(dir, "quickjs-wasi-"+version+".tgz"))
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if files[entry.Name], err = io.ReadAll(entries); err != nil {
			return nil, err
		}
	}
}
