package broker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// loss is something that a stream no longer has.
type loss struct {
	stream streamDir
	what   string
	// damaged is the block to keep a copy of and to salvage, if there is one.
	damaged *block
	// unusable is set if nothing of the stream can be kept.
	unusable bool
}

const (
	reportFile = "report.txt"
	acceptFile = "accept"

	lossAdvice = `Runs may have lost commits, or be gone. Their effects could run a second time, so the store stays shut.
This report and copies of any damaged files are in %s.`
	singleAdvice = `To go on with what is left:
  1. Stop the hosts, and whatever would submit their runs again.
  2. Create the empty file %s
  3. Start again. Every message that is sound is kept.
  4. Check the runs that "fabric runs" lists against your tools' own records. Cancel the unfinished ones that you cannot vouch for.`
	memberAdvice = `To go on, move this server's data directory away and start it again. It copies the other servers.
Only if they have no sound copy, go on with what is left here: create the empty file %s`
)

// settle keeps the evidence of losses, and returns an error that says how to go
// on. Once the operator has done that, it repairs the store instead. The evidence
// is named after the losses, so consent to one is never taken for another's.
func settle(settings *server.Options, losses []loss) error {
	var list strings.Builder
	for _, l := range losses {
		fmt.Fprintf(&list, "  %s: %s\n", l.stream.name(), l.what)
	}
	digest := sha256.Sum256([]byte(list.String()))
	evidence := filepath.Join(settings.StoreDir, fmt.Sprintf("lost-%x", digest[:4]))
	consent, advice := filepath.Join(evidence, acceptFile), singleAdvice
	if settings.Cluster.Port != 0 {
		advice = memberAdvice
	}
	report := fmt.Sprintf("the store in %s has lost messages:\n%s"+lossAdvice+"\n"+advice, settings.StoreDir, &list, evidence, consent)
	if err := keepEvidence(evidence, report, losses); err != nil {
		return fmt.Errorf("%s\nBut first make room for that evidence, which could not be written: %w", report, err)
	}
	if _, err := os.Stat(consent); err != nil {
		return errors.New(report)
	}
	for _, l := range losses {
		if err := l.repair(evidence); err != nil {
			return fmt.Errorf("repair %s: %w", l.stream.name(), err)
		}
	}
	return removeFiles(filepath.Join(settings.StoreDir, sequencesFile), filepath.Join(settings.StoreDir, manifestFile), consent)
}

func keepEvidence(dir, report string, losses []loss) error {
	if err := os.MkdirAll(dir, dataDirMode); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, reportFile)); err == nil {
		return nil
	}
	for _, l := range losses {
		if l.damaged == nil {
			continue
		}
		for _, original := range []string{l.damaged.path(), l.damaged.keyPath()} {
			data, err := os.ReadFile(original)
			if err == nil {
				err = writeDurably(filepath.Join(dir, l.stream.name()+"-"+filepath.Base(original)), data)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return writeDurably(filepath.Join(dir, reportFile), []byte(report+"\n"))
}

func (l loss) repair(evidence string) error {
	if l.unusable {
		return os.Rename(l.stream.path(), filepath.Join(evidence, l.stream.name()))
	}
	if l.damaged != nil {
		if err := l.damaged.salvage(); err != nil {
			return err
		}
	}
	if l.stream.settings.Cluster.Port != 0 {
		return l.stream.dropIndex()
	}
	return errors.Join(l.stream.dropIndex(), l.stream.dropQueues())
}

// dropIndex has NATS read the blocks themselves at its next start.
func (d streamDir) dropIndex() error { return removeFiles(d.path("msgs", "index.db")) }

// dropQueues has nodes rebuild a stream's queues from its journals. One that has
// seen later messages than are left would skip their successors.
func (d streamDir) dropQueues() error { return os.RemoveAll(d.path("obs")) }

func removeFiles(names ...string) error {
	for _, name := range names {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
