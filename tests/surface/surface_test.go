package surface

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the new lines")

func TestSurface(t *testing.T) {
	code, node := loadSource(t), startNode(t)
	for file, lines := range map[string][]string{
		"go.txt":        code.api(),
		"flags.txt":     flags(),
		"json.txt":      code.documents(t),
		"subjects.txt":  slices.Concat(code.subjects(), node.subjects(t), startNode(t, inCluster).subjects(t)),
		"telemetry.txt": slices.Concat(node.metrics(), code.routes(), code.spans()),
	} {
		t.Run(file, func(t *testing.T) {
			gone, unrecorded, err := compare(filepath.Join("testdata", file), lines, *update)
			must(t, err)
			if len(gone) > 0 {
				t.Errorf("these were promised, and are gone or changed:\n%s", strings.Join(gone, "\n"))
			}
			if len(unrecorded) > 0 {
				t.Errorf("these are new; to promise them, run \"go test ./tests/surface -update\":\n%s", strings.Join(unrecorded, "\n"))
			}
		})
	}
}

func TestAnUpdateAddsLinesAndHidesNoBreak(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.txt")
	must(t, os.WriteFile(path, []byte("kept\r\nlost\r\n"), 0o644))
	for _, step := range []struct {
		update     bool
		unrecorded []string
	}{{false, []string{"added"}}, {true, nil}, {false, nil}} {
		gone, unrecorded, err := compare(path, []string{"kept", "added"}, step.update)
		must(t, err)
		if !slices.Equal(gone, []string{"lost"}) || !slices.Equal(unrecorded, step.unrecorded) {
			t.Errorf("%+v: %q are gone, and %q unrecorded", step, gone, unrecorded)
		}
	}
}

// compare holds the current lines against a file's. With add, it first adds the
// new ones to the file.
func compare(path string, current []string, add bool) (gone, unrecorded []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	recorded := sorted(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }))
	current = sorted(current)
	if add {
		all := sorted(slices.Concat(recorded, current))
		return without(recorded, current), nil, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644)
	}
	return without(recorded, current), without(current, recorded), nil
}

func sorted(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func without(lines, sortedOthers []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sortedOthers, line)
		return found
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
