package forensics_test

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

func FuzzExport(f *testing.F) {
	known := map[string][][]byte{}
	for name, want := range samples {
		f.Add(sampleBytes(f, name))
		known[want.hash] = sample(f, name).Record.Commits
	}
	f.Add([]byte("{\"fabricExport\":1}\n{\"damagedCommit\":\"\"}\n{\"commits\":-1,\"hash\":\"0\"}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := forensics.ReadExport(bytes.NewReader(data))
		if err != nil {
			return
		}
		timeline.Build(j)
		if commits, found := known[j.Hash]; found && j.Damage == nil && !slices.EqualFunc(commits, j.Record.Commits, bytes.Equal) {
			t.Fatal("a changed journal passes for a sample")
		}
		again := read(t, export(t, j))
		if !slices.EqualFunc(again.Record.Commits, j.Record.Commits, bytes.Equal) || (again.Damage == nil) != (j.Damage == nil) {
			t.Fatalf("the damage %v became %v in an export, or the commits changed", j.Damage, again.Damage)
		}
	})
}

// FuzzCommit puts any bytes in a commit's place. With the chain left as it was,
// that is damage. With the chain mended, it must break no reader.
func FuzzCommit(f *testing.F) {
	var records []forensics.Record
	for which, name := range slices.Sorted(maps.Keys(samples)) {
		records = append(records, sample(f, name).Record)
		for place, data := range records[which].Commits {
			f.Add(uint8(which), uint8(place), data)
			f.Add(uint8(which), uint8(place), bytes.Replace(data, []byte(`"call":1`), []byte(`"call":2`), 1))
		}
	}
	runtime := stock()
	f.Fuzz(func(t *testing.T, which, place uint8, data []byte) {
		record := records[int(which)%len(records)]
		at := int(place) % len(record.Commits)
		changed := !bytes.Equal(record.Commits[at], data)
		record.Commits = slices.Clone(record.Commits)
		record.Commits[at] = data
		if j := check(t, record); changed && j.Damage == nil {
			t.Fatal("a changed commit is not reported")
		}

		j, err := forensics.Check(rechain(record))
		if err != nil {
			return
		}
		timeline.Build(j)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if report, err := j.Replay(ctx, runtime); err == nil && report.Verified {
			_, _ = j.Try(ctx, runtime, j.Header.Code) // Only a panic would be a fault.
		} else if err == nil && len(report.Problems) == 0 {
			t.Fatal("a journal fails to verify for no reason")
		}
	})
}
