package forensics

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	exportVersion = 1
	// maxExportBytes is well above the largest journal that a node writes.
	maxExportBytes = 1 << 30
	// maxExportCommits is likewise above a node's limit on events.
	maxExportCommits = 1 << 20
)

// An export is an opening, each commit on a line of its own, and a seal.
type opening struct {
	Version int    `json:"fabricExport"`
	Tenant  string `json:"tenant"`
	Run     string `json:"run"`
	// Catalog is base64, since its digest covers line breaks and spaces too.
	Catalog []byte `json:"catalog"`
}

type seal struct {
	Commits *int   `json:"commits"`
	Hash    string `json:"hash"`
	// Damage is what kept the rest of the journal from being exported.
	Damage string `json:"damage,omitempty"`
	// The first release passes over these.
	Successor string           `json:"successor,omitempty"`
	Verdicts  []events.Verdict `json:"verdicts,omitempty"`
}

// wreck stands for a damaged commit whose bytes do not fit on a line.
type wreck struct {
	Bytes []byte `json:"damagedCommit"`
}

var (
	commitPrefix = []byte(`{"commit":`)
	wreckPrefix  = []byte(`{"damagedCommit":`)
)

// Export writes the journal as JSON Lines that need nothing else to be replayed.
// A damaged journal is written as it is, and stays damaged.
func (j *Journal) Export(w io.Writer) error {
	record, out := j.Record, bufio.NewWriter(w)
	line := func(data []byte) {
		_, _ = out.Write(data) // Flush returns the first error.
		_ = out.WriteByte('\n')
	}
	line(plainjson.MustMarshal(opening{exportVersion, record.Tenant, record.Run, record.Catalog}))
	for _, data := range record.Commits {
		if !bytes.HasPrefix(data, commitPrefix) || !bytes.HasSuffix(data, []byte("}")) || bytes.ContainsAny(data, "\r\n") {
			data = plainjson.MustMarshal(wreck{data})
		}
		line(data)
	}
	end := seal{Commits: new(len(record.Commits)), Hash: cmp.Or(record.Hash, j.Hash), Successor: record.Successor, Verdicts: record.Verdicts}
	if record.Damage != nil {
		end.Damage = record.Damage.Problem
	}
	line(plainjson.MustMarshal(end))
	return out.Flush()
}

// OpenExport is ReadExport of a file.
func OpenExport(path string) (*Journal, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	j, err := ReadExport(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return j, nil
}

var errNotExport = errors.New(`it is not a Fabric export, which has one JSON object on each line and opens with {"fabricExport":1,…}`)

// ReadExport reads and checks what Export wrote. It passes over a byte order
// mark, blank lines and the spaces around a line. As with Check, damage is no
// error.
func ReadExport(r io.Reader) (*Journal, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxExportBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxExportBytes {
		return nil, fmt.Errorf("it has more than %d bytes", maxExportBytes)
	}
	var head opening
	line, text := nextLine(text)
	if json.Unmarshal(line, &head) != nil || head.Version < 1 {
		return nil, errNotExport
	}
	if head.Version > exportVersion {
		return nil, fmt.Errorf("it is an export of version %d, and this release reads version %d; use a newer release", head.Version, exportVersion)
	}
	record := Record{Tenant: head.Tenant, Run: head.Run, Catalog: head.Catalog}
	var end *seal
	for line, text = nextLine(text); len(line) > 0; line, text = nextLine(text) {
		if end != nil {
			return nil, errors.New("it goes on after the line with the last commit's hash; keep each export in a file of its own")
		}
		if len(record.Commits) == maxExportCommits {
			return nil, fmt.Errorf("it has more than %d commits", maxExportCommits)
		}
		if end = parseSeal(line); end == nil {
			record.Commits = append(record.Commits, parseCommit(line))
		}
	}
	end.applyTo(&record)
	return Check(record)
}

// nextLine returns the first line that is not blank, without the spaces around it.
func nextLine(text []byte) (line, rest []byte) {
	line = bytes.TrimLeft(text, " \t\r\n")
	if length := bytes.IndexAny(line, "\r\n"); length >= 0 {
		line, rest = line[:length], line[length:]
	}
	return slices.Clip(bytes.TrimRight(line, " \t")), rest
}

func parseSeal(line []byte) *seal {
	var end seal
	if bytes.HasPrefix(line, commitPrefix) || json.Unmarshal(line, &end) != nil || end.Commits == nil || end.Hash == "" && *end.Commits > 0 {
		return nil
	}
	return &end
}

func parseCommit(line []byte) []byte {
	var wrapped wreck
	if bytes.HasPrefix(line, wreckPrefix) && json.Unmarshal(line, &wrapped) == nil {
		return wrapped.Bytes
	}
	return line
}

func (s *seal) applyTo(record *Record) {
	found := len(record.Commits)
	switch {
	case s == nil:
		record.Damage = &events.DamageError{Commit: found + 1, Problem: "the file is cut short: it lacks the closing line with the last commit's hash"}
	case *s.Commits > found:
		record.Damage = &events.DamageError{Commit: found + 1, Problem: fmt.Sprintf("it is missing: the export had %d commits, and the file has %d", *s.Commits, found)}
	case *s.Commits < found:
		record.Damage = &events.DamageError{Commit: max(*s.Commits, 0) + 1, Problem: fmt.Sprintf("it was added: the export had %d commits, and the file has %d", *s.Commits, found)}
	default:
		record.Successor, record.Verdicts = s.Successor, s.Verdicts
		if record.Hash = s.Hash; s.Damage != "" {
			record.Damage = &events.DamageError{Commit: found + 1, Problem: s.Damage}
		}
	}
}
