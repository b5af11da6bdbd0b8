package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
)

func parses(script string) bool {
	return len(api.Transform(script, api.TransformOptions{LogLevel: api.LogLevelSilent}).Errors) == 0
}

// FuzzCompile checks that wrapping gives a script or an error with a place, breaks
// no program, and maps every place of the script into the program.
func FuzzCompile(f *testing.F) {
	paths, _ := filepath.Glob("../../testdata/*.txt")
	if len(paths) == 0 {
		f.Fatal("no cases found")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, text := range strings.Split("\n"+string(data), "\n== ")[1:] {
			_, rest, _ := strings.Cut(text, "\n")
			code, _, _ := strings.Cut(rest, "\n--\n")
			f.Add(code)
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		if plain := Plain(code); plain != nil {
			checkPlaces(t, plain)
			if parses(opening+plain.original+closing) && !parses(plain.Text) {
				t.Fatalf("marking broke the program:\n%s", plain.Text)
			}
		}
		script, err := Compile(code, func() {})
		if err != nil {
			if !strings.Contains(err.Error(), "\n  at line ") || !utf8.ValidString(err.Error()) {
				t.Fatalf("the error is %q", err)
			}
			return
		}
		checkPlaces(t, script)
		if stripped := api.Transform(opening+code+closing, options); len(stripped.Errors) == 0 && parses(string(stripped.Code)) && !parses(script.Text) {
			t.Fatalf("wrapping broke the program:\n%s", script.Text)
		}
	})
}

func checkPlaces(t *testing.T, script *Script) {
	for i, line := range strings.SplitN(script.Text, "\n", 8) {
		for _, column := range []int{1, len(line) / 2, len(line) + 1} {
			for _, place := range []Place{script.Locate(i+1, column), script.LocateCall("echo", i+1, column)} {
				if place.Line > 0 && !utf8.ValidString(script.Quote(place)) {
					t.Fatalf("the quote of %v is not UTF-8", place)
				}
			}
			script.Callees(i+1, column)
		}
	}
}
