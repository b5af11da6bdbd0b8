package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A block that was cut short looks like one that was never longer. So two files
// beside JetStream's directory say what the store held. Neither is synced: each
// is written after what it describes, so a lost write only makes it say less.
const (
	// sequencesFile has a line for each stream, with the last sequence that it acknowledged.
	sequencesFile = "acknowledged.txt"
	// manifestFile lists the blocks at a clean stop, and is removed at the next start.
	manifestFile = "stopped.json"

	// Lines are padded to a multiple of lineUnit, so that no number spans two sectors.
	sequenceFormat = "%020d"
	lineUnit       = 32
)

// witness keeps sequencesFile.
type witness struct {
	path string

	mu    sync.Mutex
	file  *os.File
	marks map[string]*mark
	// byName has nil for a stream that is elsewhere, or in several accounts.
	byName map[string]*mark
}

type mark struct {
	offset   int64
	sequence uint64
	created  time.Time
}

// Acknowledged notes a message that was stored for a client in this process,
// before that client acts on it. Others' messages are noted within diskPoll.
func (s *Server) Acknowledged(stream string, sequence uint64) {
	w := &s.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}
	m, known := w.byName[stream]
	if !known {
		_ = w.refresh(s.nats.Load().Server) // The next poll reports it.
		m = w.byName[stream]
		w.byName[stream] = m
	}
	if m != nil {
		w.raise(m, sequence)
	}
}

func (w *witness) raise(m *mark, sequence uint64) {
	if sequence > m.sequence && w.file != nil {
		m.sequence = sequence
		_, _ = w.file.WriteAt(fmt.Appendf(nil, sequenceFormat, sequence), m.offset) // The earlier number is still true.
	}
}

// observe notes what a running server holds.
func (w *witness) observe(running *server.Server) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.refresh(running)
}

func (w *witness) refresh(running *server.Server) error {
	streams := openStreams(running)
	if streams == nil {
		return nil
	}
	same := func(m *mark, stream server.StreamDetail) bool { return m.created.Equal(stream.Created) }
	if w.file != nil && maps.EqualFunc(w.marks, streams, same) {
		for id, stream := range streams {
			w.raise(w.marks[id], stream.State.LastSeq)
		}
		return nil
	}
	var text []byte
	marks, byName := map[string]*mark{}, map[string]*mark{}
	for _, id := range slices.Sorted(maps.Keys(streams)) {
		m := &mark{int64(len(text)), streams[id].State.LastSeq, streams[id].Created}
		text = fmt.Appendf(text, sequenceFormat+" %s", m.sequence, id)
		text = append(text, strings.Repeat(" ", lineUnit-1-len(text)%lineUnit)+"\n"...)
		marks[id] = m
		if _, twice := byName[path.Base(id)]; twice {
			m = nil
		}
		byName[path.Base(id)] = m
	}
	if err := os.WriteFile(w.path+".tmp", text, privateFileMode); err != nil {
		return err
	}
	w.closeFile() // Windows renames nothing that is open.
	err := os.Rename(w.path+".tmp", w.path)
	if err == nil {
		w.file, err = os.OpenFile(w.path, os.O_WRONLY, 0)
	}
	w.marks, w.byName = marks, byName
	return err
}

func (w *witness) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeFile()
}

func (w *witness) closeFile() {
	if w.file != nil {
		_ = w.file.Close()
		w.file = nil
	}
}

// openStreams returns Fabric's streams by their directories, or nil if JetStream
// is off. One that stops meanwhile would list only some.
func openStreams(running *server.Server) map[string]server.StreamDetail {
	info, err := running.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true})
	if err != nil || info.Disabled || !running.JetStreamEnabled() {
		return nil
	}
	streams := map[string]server.StreamDetail{}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			if strings.HasPrefix(stream.Name, streamPrefix) && stream.Config != nil && stream.Config.Storage == server.FileStorage {
				streams[path.Join(account.Id, "streams", stream.Name)] = stream
			}
		}
	}
	return streams
}

// readSequences returns nothing for a store that has had no witness yet.
func readSequences(storeDir string) map[string]uint64 {
	text, _ := os.ReadFile(filepath.Join(storeDir, sequencesFile))
	sequences := map[string]uint64{}
	for line := range strings.Lines(string(text)) {
		var (
			sequence uint64
			id       string
		)
		if _, err := fmt.Sscanf(line, "%d %s", &sequence, &id); err == nil && strings.HasSuffix(line, "\n") && filepath.IsLocal(id) {
			sequences[id] = sequence
		}
	}
	return sequences
}

// stoppedStream is a stream's entry in manifestFile.
type stoppedStream struct {
	// Modified is its directory's time. Any NATS server that opens the stream
	// changes that, and may have removed blocks with good reason.
	Modified int64                `json:"modified"`
	Blocks   map[string]fileStamp `json:"blocks"`
}

type fileStamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func stampOf(name string) (fileStamp, error) {
	info, err := os.Stat(name)
	if err != nil {
		return fileStamp{}, err
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano()}, nil
}

func writeManifest(settings *server.Options) error {
	manifest := map[string]stoppedStream{}
	for _, id := range fabricStreams(settings) {
		dir := streamDir{settings, id}
		own, err := stampOf(dir.path())
		blocks, listErr := dir.blocks()
		if err := errors.Join(err, listErr); err != nil {
			return err
		}
		manifest[id] = stoppedStream{own.Modified, map[string]fileStamp{}}
		for _, b := range blocks {
			if manifest[id].Blocks[b.name()], err = stampOf(b.path()); err != nil {
				return err
			}
		}
	}
	data, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(settings.StoreDir, manifestFile), data, privateFileMode)
}

// readManifest returns nil unless the last stop was clean.
func readManifest(storeDir string) (manifest map[string]stoppedStream) {
	data, _ := os.ReadFile(filepath.Join(storeDir, manifestFile))
	if json.Unmarshal(data, &manifest) != nil {
		return nil
	}
	return manifest
}
