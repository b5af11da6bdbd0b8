//go:build external

package section

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDeclarationsCompile(t *testing.T) {
	dir := t.TempDir()
	args := []string{"--noEmit", "--strict", "--target", "es2022", "--lib", "es2022"}
	add := func(code string) {
		name := fmt.Sprintf("case%d.ts", len(args))
		if err := os.WriteFile(filepath.Join(dir, name), []byte(code+"\nexport {};\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, name)
	}
	// Naming every tool shows that each is declared as a member, whatever its name.
	addCatalog := func(catalog *Catalog) {
		var code strings.Builder
		code.WriteString(catalog.declarations(slices.DeleteFunc(slices.Clone(catalog.members()), func(member string) bool { return member == "" })))
		for i, tool := range catalog.Tools() {
			key := catalog.toolKey(i)
			if key[0] != '"' {
				key = quote(key)
			}
			if !tool.Deferred {
				fmt.Fprintf(&code, "\ntools[%s] satisfies (args: never) => Promise<unknown>;", key)
			}
			text, _ := catalog.Describe(tool.Name)
			add(strings.TrimPrefix(text, trim(tool.Description)))
		}
		add(code.String())
	}
	for _, c := range referenceCases(t) {
		addCatalog(referenceCatalog(t, c))
	}
	for _, v := range vectors(t) {
		if catalog, err := NewCatalog(v.Tools, v.Providers); err == nil {
			addCatalog(catalog)
		}
	}
	tsc := exec.CommandContext(t.Context(), "tsc", args...)
	tsc.Dir = dir
	if out, err := tsc.CombinedOutput(); err != nil {
		t.Fatalf("tsc: %v\n%s", err, out)
	}
}
