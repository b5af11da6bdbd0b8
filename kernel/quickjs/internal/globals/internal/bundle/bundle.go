// Package bundle compiles the TypeScript of package globals ahead of time, so
// that starting a process costs nothing.
package bundle

import (
	"crypto/sha256"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// libraries matches the lines of go.mod whose versions decide what the host functions return.
var libraries = regexp.MustCompile(`(github\.com/nlnwa/whatwg-url|golang\.org/x/(net|text)) v\S+`)

// Build returns the files of the dist folder by name: a script for each
// src/*.ts, and the digest. It runs in the directory of package globals.
func Build() (map[string]string, error) {
	entries, err := filepath.Glob("src/*.ts")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		if strings.HasSuffix(entry, ".d.ts") {
			continue
		}
		if files[moduleName(entry)+".js"], err = compile(entry); err != nil {
			return nil, err
		}
	}
	files["digest"], err = digest(files)
	return files, err
}

func moduleName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), ".ts")
}

func compile(entry string) (string, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints:      []string{entry},
		Bundle:           true,
		Format:           api.FormatCommonJS,
		Target:           api.ES2023,
		MinifyWhitespace: true,
		LineLimit:        160,
		Plugins:          []api.Plugin{{Name: "modules", Setup: requireOtherModules}},
		Banner:           map[string]string{"js": `(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.` + "\nconst module = {};"},
		Footer:           map[string]string{"js": "return { ...module.exports };\n})"},
	})
	if len(result.Errors) > 0 {
		return "", fmt.Errorf("%s", api.FormatMessages(result.Errors, api.FormatMessagesOptions{})[0])
	}
	return string(result.OutputFiles[0].Contents), nil
}

// requireOtherModules turns an import of a file directly under src into a call of require.
func requireOtherModules(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: `^\.\.?/[a-z0-9]+$`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		if filepath.Base(filepath.Dir(filepath.Join(args.ResolveDir, args.Path))) != "src" {
			return api.OnResolveResult{}, nil
		}
		return api.OnResolveResult{Path: moduleName(args.Path), External: true}, nil
	})
}

func digest(scripts map[string]string) (string, error) {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		fmt.Fprintln(sum, name, len(scripts[name]), scripts[name])
	}
	if err := writeHostCode(sum); err != nil {
		return "", err
	}
	for _, path := range []string{"collation.json.gz", "zones.json.gz"} {
		table, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		sum.Write(table)
	}
	goMod, err := os.ReadFile("../../../../go.mod")
	if err != nil {
		return "", err
	}
	fmt.Fprintln(sum, slices.Sorted(slices.Values(libraries.FindAllString(string(goMod), -1))))
	return fmt.Sprintf("%x\n", sum.Sum(nil)), nil
}

// writeHostCode writes the package's Go code without its comments.
func writeHostCode(w io.Writer) error {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		return err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		// An empty file set drops the positions, and with them the lines that comments took.
		if err := format.Node(w, token.NewFileSet(), file); err != nil {
			return err
		}
	}
	return nil
}
