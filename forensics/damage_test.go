package forensics_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
)

func wantDamage(t *testing.T, what string, j *forensics.Journal, commit int) {
	t.Helper()
	if j.Damage == nil || j.Damage.Commit != commit {
		t.Fatalf("%s: got %v, want damage at commit %d", what, j.Damage, commit)
	}
}

func TestAChangeToAnyByteIsReportedAtItsCommit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"takeover", "other-engine"} {
		lines := sampleLines(t, name)
		for commit := 1; commit < len(lines)-1; commit++ {
			line := bytes.TrimSpace(lines[commit])
			for at := range line {
				flip := byte(1) << (at % 7)
				line[at] ^= flip
				wantDamage(t, fmt.Sprintf("%s, with %q", name, line), read(t, lines...), commit)
				line[at] ^= flip
			}
		}
	}
}

func TestAChangedDroppedOrMovedCommitIsReportedAtItsPlace(t *testing.T) {
	t.Parallel()
	for name := range samples {
		lines := sampleLines(t, name)
		for commit := 1; commit < len(lines)-1; commit++ {
			without := slices.Delete(slices.Clone(lines), commit, commit+1)
			changed := bytes.Replace(lines[commit], []byte(`"at":1`), []byte(`"at":2`), 1)
			for what, j := range map[string]*forensics.Journal{
				"dropped": read(t, without...),
				"changed": read(t, slices.Insert(slices.Clone(without), commit, changed)...),
				"cut off": read(t, lines[:commit]...),
			} {
				what = fmt.Sprintf("%s, commit %d %s", name, commit, what)
				wantDamage(t, what, j, commit)
				wantDamage(t, what+" and exported again", read(t, export(t, j)), commit)
				if report := replay(t, j); report.Verified || report.Problems[0].Kind != forensics.ProblemDamage || report.Problems[0].Commit != commit {
					t.Errorf("%s: %+v", what, report.Problems)
				}
			}
			wantDamage(t, name+", a commit repeated", read(t, slices.Insert(slices.Clone(lines), commit, lines[commit])...), commit+1)
			for to := 1; to < len(lines)-1; to++ {
				if to != commit {
					moved := slices.Insert(slices.Clone(without), to, lines[commit])
					wantDamage(t, fmt.Sprintf("%s, commit %d moved to %d", name, commit, to), read(t, moved...), min(commit, to))
				}
			}
		}
	}
}

func TestTheOpeningAndTheCatalogAreBoundToTheHeader(t *testing.T) {
	for want, change := range map[string]func(*forensics.Record){
		`of tenant "default", but is filed as run "other"`: func(r *forensics.Record) { r.Run = "other" },
		`of tenant "acme"`:                  func(r *forensics.Record) { r.Tenant = "acme" },
		"its catalog of tools has the hash": func(r *forensics.Record) { r.Catalog = append(r.Catalog, ' ') },
		"is missing":                        func(r *forensics.Record) { r.Catalog = nil },
	} {
		record := sample(t, "takeover").Record
		change(&record)
		report := replay(t, read(t, export(t, check(t, record))))
		if report.Verified || report.Problems[0].Commit != 1 || !strings.Contains(report.Problems[0].Message, want) {
			t.Errorf("got %+v, want %q", report.Problems, want)
		}
	}
}

func TestAWholeChainOfNonsenseIsDamage(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"timer":{"id":1}`, `"timer":{"id":1},"attach":{"host":"h"}`, "more than one type"},
		{`"timer":{"id":1}`, `"alarm":{}`, "no known type"},
		{`"timer":{"id":1}`, `"result":{"call":9}`, "call 9"},
		{`"timeoutMs":30000`, `"timeoutMs":-1`, "a limit that no node accepts"},
	} {
		if j := check(t, rewrite(t, "takeover", c.old, c.replacement)); j.Damage == nil || !strings.Contains(j.Damage.Problem, c.want) {
			t.Errorf("with %s: %v", c.replacement, j.Damage)
		}
	}
}

func TestALaterFormatIsNotDamage(t *testing.T) {
	_, err := forensics.Check(rewrite(t, "takeover", `"format":1`, `"format":99`))
	if later, ok := errors.AsType[*events.FormatError](err); !ok || later.Format != 99 {
		t.Errorf("got %v", err)
	}
}
