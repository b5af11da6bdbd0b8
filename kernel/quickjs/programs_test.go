package quickjs

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestPrograms runs the cases in testdata. Each is "== title", a program, "--"
// and its logs and result, with JSON made compact. -update rewrites the results.
func TestPrograms(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no cases found")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var updated strings.Builder
		for _, text := range strings.Split("\n"+string(data), "\n== ")[1:] {
			title, rest, _ := strings.Cut(text, "\n")
			code, want, _ := strings.Cut(strings.TrimRight(rest, "\n")+"\n", "\n--\n")
			code, want = strings.TrimSuffix(code, "\n"), strings.TrimSuffix(want, "\n")
			t.Run(title, func(t *testing.T) {
				got := compact(run(t, program(code)))
				updated.WriteString(strings.TrimRight("== "+title+"\n"+code+"\n--\n"+got, "\n") + "\n\n")
				if got != want && !*update {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", code, got, want)
				}
			})
		}
		if *update {
			rewrite(t, path, strings.TrimSuffix(updated.String(), "\n"))
		}
	}
}

func compact(text string) string {
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return text
	}
	return out.String()
}
