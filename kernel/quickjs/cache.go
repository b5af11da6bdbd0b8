package quickjs

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
)

// cache keeps what is slow to make. It only saves time, so each of its failures
// is a miss. The zero value always misses.
type cache struct {
	dir      string
	compiled wazero.CompilationCache
	// sealed lists the compiled files that were found intact.
	sealed []string
}

const sealSuffix = ".crc"

func openCache(root string, wasm []byte) cache {
	if root == "" {
		return cache{}
	}
	c := cache{dir: filepath.Join(root, "quickjs-"+checksum(wasm))}
	// wazero checks its machine code but not the tables beside it, and would jump
	// wherever a damaged one pointed. So a file is used only if its seal matches.
	for _, path := range c.compiledFiles() {
		data, _ := os.ReadFile(path)
		if seal, err := os.ReadFile(path + sealSuffix); err == nil && string(seal) == checksum(data) {
			c.sealed = append(c.sealed, path)
		} else if err := os.Remove(path); err != nil && !os.IsNotExist(err) {
			return c
		}
	}
	c.compiled, _ = wazero.NewCompilationCacheWithDir(c.dir)
	return c
}

// compiledFiles lists what wazero has finished writing. Its temporary files have a dot in their names.
func (c *cache) compiledFiles() (paths []string) {
	folders, _ := os.ReadDir(c.dir)
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(c.dir, folder.Name()))
		for _, file := range files {
			if !strings.Contains(file.Name(), ".") {
				paths = append(paths, filepath.Join(c.dir, folder.Name(), file.Name()))
			}
		}
	}
	return paths
}

func (c *cache) sealCompiled() {
	if c.compiled == nil {
		return
	}
	for _, path := range c.compiledFiles() {
		if slices.Contains(c.sealed, path) {
			continue
		}
		if data, err := os.ReadFile(path); err == nil {
			writeWhole(path+sealSuffix, []byte(checksum(data)))
		}
	}
}

// discardCompiled stops using the compiled files, and lets the next start write new ones.
func (c *cache) discardCompiled() {
	for _, path := range c.compiledFiles() {
		_ = os.Remove(path)
	}
	c.compiled = nil
}

func (c *cache) close() {
	if c.compiled != nil {
		_ = c.compiled.Close(context.Background())
	}
}

// An image's file holds its memory, its description, and a checksum of both.
func (c *cache) imagePath(engine string) string { return filepath.Join(c.dir, engine+".image") }

func (c *cache) readImage(engine string) (*image, []byte) {
	if c.dir == "" {
		return nil, nil
	}
	data, _ := os.ReadFile(c.imagePath(engine))
	img := new(image)
	sumAt := len(data) - len(checksum(nil))
	size := sumAt - binary.Size(img)
	if size <= 0 || string(data[sumAt:]) != checksum(data[:sumAt]) {
		return nil, nil
	}
	if _, err := binary.Decode(data[size:], binary.LittleEndian, img); err != nil {
		return nil, nil
	}
	return img, data[:size]
}

func (c *cache) writeImage(engine string, img *image, contents []byte) {
	if c.dir == "" {
		return
	}
	if data, err := binary.Append(slices.Clip(contents), binary.LittleEndian, img); err == nil {
		writeWhole(c.imagePath(engine), append(data, checksum(data)...))
	}
}

func checksum(data []byte) string {
	return fmt.Sprintf("%08x", crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

// writeWhole replaces a file in one step, so that no other process reads a part of it.
func writeWhole(path string, data []byte) {
	file, err := os.CreateTemp(filepath.Dir(path), "*.tmp")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if file.Close() == nil && err == nil {
		_ = os.Rename(file.Name(), path)
	}
}
