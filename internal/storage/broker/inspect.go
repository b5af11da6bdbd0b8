package broker

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
)

// inspection compares a store with what it is known to have held.
type inspection struct {
	settings     *server.Options
	log          *slog.Logger
	acknowledged map[string]uint64
	manifest     map[string]stoppedStream
	losses       []loss
}

func newInspection(settings *server.Options, log *slog.Logger) *inspection {
	return &inspection{settings: settings, log: log, acknowledged: readSequences(settings.StoreDir), manifest: readManifest(settings.StoreDir)}
}

// clustered streams are written behind their Raft logs, which replace a lost end.
func (in *inspection) clustered() bool { return in.settings.Cluster.Port != 0 }

func (in *inspection) lose(dir streamDir, damaged *block, format string, args ...any) {
	in.losses = append(in.losses, loss{stream: dir, damaged: damaged, what: fmt.Sprintf(format, args...)})
}

// checkFiles must come before NATS starts, which would destroy the evidence.
func (in *inspection) checkFiles() ([]loss, error) {
	ids := slices.AppendSeq(fabricStreams(in.settings), maps.Keys(in.acknowledged))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if err := in.checkStream(streamDir{in.settings, id}); err != nil {
			return nil, fmt.Errorf("check the store: %w", err)
		}
	}
	return in.losses, nil
}

// checkStream reads every block after a crash, as NATS itself then does. After a
// clean stop it reads the newest, and any that has changed.
func (in *inspection) checkStream(dir streamDir) error {
	own, err := stampOf(dir.path())
	if errors.Is(err, fs.ErrNotExist) {
		in.lose(dir, nil, "its directory is gone, with its %d messages", in.acknowledged[dir.id])
		return nil
	}
	blocks, listErr := dir.blocks()
	if err := errors.Join(err, listErr); err != nil {
		return err
	}
	stopped, clean := in.manifest[dir.id]
	if clean = clean && stopped.Modified == own.Modified; !clean {
		stopped.Blocks = nil
	}
	var (
		last            uint64
		newest          contents
		opened, sealed  []block
		lossesElsewhere = len(in.losses)
	)
	for i, b := range blocks {
		stamp, err := stampOf(b.path())
		if err != nil {
			return err
		}
		was, isNewest := stopped.Blocks[b.name()], i == len(blocks)-1
		if delete(stopped.Blocks, b.name()); stamp == was && !isNewest {
			continue
		}
		switch newest, err = b.read(); {
		case errors.Is(err, errSealed):
			sealed = append(sealed, b)
		case err != nil:
			return err
		case newest.last > 0:
			opened, last = append(opened, b), max(last, newest.last)
		}
		switch bad := newest.firstBad; {
		case stamp.Size < was.Size:
			in.lose(dir, &b, "%s has been cut from %d bytes to %d", b.name(), was.Size, stamp.Size)
		case bad >= 0 && (newest.broken || int64(bad) < was.Size || !isNewest && !in.clustered()):
			in.lose(dir, &b, "%s is damaged at byte %d of %d", b.name(), bad, stamp.Size)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stopped.Blocks)) {
		if stopped.Blocks[name].Size > 0 {
			in.lose(dir, nil, "%s is gone", name)
		}
	}
	for _, b := range sealed {
		if b.isEncrypted() && slices.ContainsFunc(opened, block.isEncrypted) { // Else the server's key is wrong.
			in.lose(dir, &b, "the key of %s is damaged", b.name())
		}
	}
	if clean || len(sealed) > 0 || len(in.losses) > lossesElsewhere || in.clustered() {
		return nil
	}
	return in.checkEnd(dir, blocks, last, newest.cutShort)
}

// checkEnd allows for the torn last record of a crash. It is normally one that was
// never acknowledged, but a disk that reports a sync early can tear one that was.
func (in *inspection) checkEnd(dir streamDir, blocks []block, last uint64, torn bool) error {
	switch acknowledged := in.acknowledged[dir.id]; {
	case acknowledged <= last:
	case acknowledged == last+1 && torn:
		in.log.Warn("dropping a torn last record that had been acknowledged; does the disk honour a sync?", "stream", dir.name(), "sequence", acknowledged)
		in.acknowledged[dir.id] = last
		return dir.dropQueues()
	case len(blocks) == 0:
		in.lose(dir, nil, "its blocks are gone, with its %d messages", acknowledged)
	default:
		in.lose(dir, &blocks[len(blocks)-1], "it ends at message %d, and had acknowledged %d", last, acknowledged)
	}
	return nil
}

// checkStarted finds what only NATS can: it skips a stream that it cannot open.
func (in *inspection) checkStarted(started *server.Server) (losses []loss) {
	if in.clustered() {
		return nil
	}
	streams := openStreams(started)
	for _, id := range slices.Sorted(maps.Keys(in.acknowledged)) {
		dir := streamDir{in.settings, id}
		if stream, open := streams[id]; !open {
			losses = append(losses, loss{stream: dir, unusable: true, what: "NATS cannot open it, and has logged why; if that can be put right, just start again"})
		} else if last := stream.State.LastSeq; last < in.acknowledged[id] {
			losses = append(losses, loss{stream: dir, what: fmt.Sprintf("NATS finds %d messages, and had acknowledged %d", last, in.acknowledged[id])})
		}
	}
	return losses
}
