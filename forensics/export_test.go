package forensics_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fabricfleet/fabric/forensics"
)

func TestAnExportOpensHoweverItWasSaved(t *testing.T) {
	clean := string(export(t, sample(t, "takeover")))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for how, text := range map[string]string{
		"a byte order mark": "\ufeff" + clean,
		"UTF-16":            utf16,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"blank lines":       "\n" + strings.ReplaceAll(clean, "\n", " \t\n\n  "),
		"no last line end":  strings.TrimSpace(clean),
	} {
		if j := read(t, []byte(text)); j.Damage != nil || j.Hash != samples["takeover"].hash {
			t.Errorf("with %s: %v", how, j.Damage)
		}
	}
}

func TestAFileThatIsNoExportIsRefused(t *testing.T) {
	clean := string(sampleBytes(t, "waiting"))
	for text, want := range map[string]string{
		"":                     "not a Fabric export",
		"return 1":             "not a Fabric export",
		`{"id":"r"}`:           "not a Fabric export",
		`{"fabricExport":2}`:   "use a newer release",
		clean + clean:          "a file of its own",
		"[" + clean + "]":      "not a Fabric export",
		`{"fabricExport":"1"}`: "not a Fabric export",
	} {
		if _, err := forensics.ReadExport(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestADamagedCommitIsExportedByteForByte(t *testing.T) {
	for _, wreck := range []string{"", "\xff\x00", "{\"commit\":2,\n}", `{"commits":1,"hash":"00"}`, `{"damagedCommit":"AA=="}`, " {}"} {
		record := sample(t, "waiting").Record
		record.Commits[1] = []byte(wreck)
		j := read(t, export(t, check(t, record)))
		if wantDamage(t, wreck, j, 2); !slices.EqualFunc(j.Record.Commits, record.Commits, bytes.Equal) {
			t.Errorf("%q came back as %q", wreck, j.Record.Commits[1])
		}
	}
}

func BenchmarkReadExportWithALargeResult(b *testing.B) {
	data := export(b, check(b, rewrite(b, "takeover", `"value":"ann"`, `"value":"`+strings.Repeat("x", 16<<20)+`"`)))
	for b.SetBytes(int64(len(data))); b.Loop(); {
		read(b, data)
	}
}
