// Package bundle compiles the web page ahead of time, so that building Fabric
// needs only Go.
package bundle

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/evanw/esbuild/pkg/api"
)

// Build returns the files of the dist folder by name. It runs in the directory
// of package ui.
func Build() (map[string][]byte, error) {
	const banner = "/* Code generated from src by go generate. DO NOT EDIT. */"
	result := api.Build(api.BuildOptions{
		EntryPoints:      []string{"src/page.ts", "src/page.css", "src/page.html", "src/icon.svg"},
		Loader:           map[string]api.Loader{".html": api.LoaderCopy, ".svg": api.LoaderCopy},
		Outdir:           "dist",
		Bundle:           true,
		Format:           api.FormatESModule,
		Target:           api.ES2023,
		MinifyWhitespace: true,
		LineLimit:        160,
		Banner:           map[string]string{"js": banner, "css": banner},
	})
	if problems := slices.Concat(result.Errors, result.Warnings); len(problems) > 0 {
		return nil, errors.New(api.FormatMessages(problems, api.FormatMessagesOptions{})[0])
	}
	files := map[string][]byte{}
	for _, file := range result.OutputFiles {
		files[filepath.Base(file.Path)] = file.Contents
	}
	return files, nil
}
