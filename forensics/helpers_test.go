package forensics_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

var stock = sync.OnceValue(func() *quickjs.Runtime {
	runtime, err := quickjs.New(quickjs.Config{CacheDir: filepath.Join(os.TempDir(), "fabric-test-cache")})
	if err != nil {
		panic(err)
	}
	return runtime
})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sampleBytes(t testing.TB, name string) []byte {
	t.Helper()
	if !strings.Contains(name, "/") {
		name = "format1/" + name
	}
	data, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	must(t, err)
	return data
}

// sampleLines has the opening at index 0, and so each commit at its number.
func sampleLines(t testing.TB, name string) [][]byte {
	return slices.Collect(bytes.Lines(sampleBytes(t, name)))
}

func read(t testing.TB, lines ...[]byte) *forensics.Journal {
	t.Helper()
	j, err := forensics.ReadExport(bytes.NewReader(slices.Concat(lines...)))
	must(t, err)
	return j
}

func sample(t testing.TB, name string) *forensics.Journal { return read(t, sampleBytes(t, name)) }

func export(t testing.TB, j *forensics.Journal) []byte {
	var out bytes.Buffer
	must(t, j.Export(&out))
	return out.Bytes()
}

func replay(t testing.TB, j *forensics.Journal) *forensics.Report {
	t.Helper()
	report, err := j.Replay(t.Context(), stock())
	must(t, err)
	return report
}

// rechain mends every link, as someone who rewrites a journal would.
func rechain(record forensics.Record) forensics.Record {
	record.Commits, record.Hash = slices.Clone(record.Commits), ""
	for i, data := range record.Commits {
		var commit events.Commit
		if json.Unmarshal(data, &commit) == nil {
			commit.Previous = record.Hash
			record.Commits[i], _ = commit.Encode()
		}
		record.Hash = events.Hash(record.Commits[i])
	}
	return record
}

// rewrite replaces a text in a sample's commits, and mends the chain.
func rewrite(t testing.TB, name, old, replacement string) forensics.Record {
	t.Helper()
	record := sample(t, name).Record
	at := slices.IndexFunc(record.Commits, func(data []byte) bool { return bytes.Contains(data, []byte(old)) })
	if at < 0 {
		t.Fatalf("the sample %s lacks %s", name, old)
	}
	record.Commits[at] = bytes.Replace(record.Commits[at], []byte(old), []byte(replacement), 1)
	return rechain(record)
}

func check(t testing.TB, record forensics.Record) *forensics.Journal {
	t.Helper()
	j, err := forensics.Check(record)
	must(t, err)
	return j
}
