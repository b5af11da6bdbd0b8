package broker

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const (
	shardName = "FABRIC_JOURNAL_0"
	// storedRuns fill three blocks, with records of one size.
	storedRuns = 60
	storeBytes = 120_000
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openJournal(t *testing.T, s *Server) *journal.Store {
	conn := must(s.Connect())
	t.Cleanup(conn.Close)
	return must(journal.Open(t.Context(), conn, journal.Config{Shards: 1, MaxBytes: storeBytes}))
}

func runKey(i int) journal.Key { return journal.Key{Tenant: "acme", Run: fmt.Sprint("run-", 100+i)} }

func storeRun(t *testing.T, store *journal.Store, i int) {
	header := &events.Header{Content: events.Content{Code: strings.Repeat("x", 800)}}
	must(store.Append(t.Context(), runKey(i), 0, events.Commit{Number: 1, Events: []events.Event{{Header: header}}}))
}

func countRuns(t *testing.T, s *Server) (count int) {
	store := openJournal(t, s)
	for i := range storedRuns {
		if _, err := store.Tail(t.Context(), runKey(i)); err == nil {
			count++
		}
	}
	return count
}

// leftStore is a data directory as a stop or a crash has left it.
type leftStore struct {
	*testing.T
	options Options
}

func leaveStore(t *testing.T, config string, crashed bool) leftStore {
	options := Options{DataDir: t.TempDir(), Listen: anyPort, ConfigFile: writeFile(t, config), Durability: DurabilityBuffered}
	s := start(t, options)
	store := openJournal(t, s)
	for i := range storedRuns {
		storeRun(t, store, i)
	}
	if crashed {
		s.changing.Lock()
		left := t.TempDir()
		check(t, os.CopyFS(left, os.DirFS(options.DataDir)))
		options.DataDir = left
		s.changing.Unlock()
	}
	s.Close()
	return leftStore{t, options}
}

func (l leftStore) path(below string) string {
	return filepath.Join(l.options.DataDir, "jetstream", "$G", "streams", shardName, below)
}

func (l leftStore) edit(name string, change func(data []byte) []byte) {
	check(l.T, os.WriteFile(l.path(name), change(must(os.ReadFile(l.path(name)))), 0o600))
}

// recordBytes is the size of each record, of which the first two blocks hold equally many.
func (l leftStore) recordBytes() int {
	total := int64(0)
	for _, name := range must(filepath.Glob(l.path("msgs/*.blk"))) {
		total += must(stampOf(name)).Size
	}
	return int(total) / storedRuns
}

func flip(at func(size int) int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[at(len(data))] ^= 0x10
		return data
	}
}

func cut(count int) func([]byte) []byte {
	return func(data []byte) []byte { return data[:len(data)-count] }
}

var consentPattern = regexp.MustCompile(`the empty file (.+)`)

func TestAStoreThatLostMessagesWaitsForItsOperator(t *testing.T) {
	const newest = "msgs/3.blk"
	middle := flip(func(size int) int { return size/2 + 100 })
	for name, c := range map[string]struct {
		config string
		harm   func(l leftStore)
		lost   int
	}{
		"a flipped bit":       {"", func(l leftStore) { l.edit(newest, middle) }, 1},
		"in an older block":   {"", func(l leftStore) { l.edit("msgs/1.blk", middle) }, 1},
		"in the last record":  {"", func(l leftStore) { l.edit(newest, flip(func(size int) int { return size - 50 })) }, 1},
		"in the first length": {"", func(l leftStore) { l.edit(newest, flip(func(int) int { return 2 })) }, 1},
		"in the last length": {"", func(l leftStore) {
			r := l.recordBytes()
			l.edit(newest, flip(func(size int) int { return size - r + 2 }))
		}, 1},
		"under ChaCha":          {"jetstream { key: secret }", func(l leftStore) { l.edit(newest, middle) }, 1},
		"under AES":             {"jetstream { key: secret, cipher: aes }", func(l leftStore) { l.edit("msgs/1.blk", middle) }, 1},
		"a cut within a record": {"", func(l leftStore) { l.edit(newest, cut(l.recordBytes()+10)) }, 2},
		"a cut between records": {"", func(l leftStore) { l.edit(newest, cut(l.recordBytes())) }, 1},
		"a cut in an older one": {"", func(l leftStore) { l.edit("msgs/1.blk", cut(10)) }, 1},
		"a removed directory":   {"", func(l leftStore) { check(l.T, os.RemoveAll(l.path(""))) }, storedRuns},
		"removed blocks":        {"", func(l leftStore) { check(l.T, os.RemoveAll(l.path("msgs"))) }, storedRuns},
		"a damaged meta.inf":    {"", func(l leftStore) { l.edit("meta.inf", middle) }, storedRuns},
	} {
		for _, crashed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " crashed=", crashed), func(t *testing.T) {
				t.Parallel()
				l := leaveStore(t, c.config, crashed)
				c.harm(l)
				before, _ := os.ReadFile(l.path(newest))
				var report error
				for range 2 {
					if _, report = Start(l.options); report == nil || !strings.Contains(report.Error(), "has lost messages:\n  "+shardName) {
						t.Fatalf("got %v", report)
					}
				}
				if after, _ := os.ReadFile(l.path(newest)); !bytes.Equal(before, after) {
					t.Error("the refusal changed the store")
				}
				consent := consentPattern.FindStringSubmatch(report.Error())[1]
				check(t, os.WriteFile(consent, nil, 0o600))
				s := start(t, l.options)
				if got := countRuns(t, s); got != storedRuns-c.lost {
					t.Errorf("%d of %d runs are left, want all but %d", got, storedRuns, c.lost)
				}
				storeRun(t, openJournal(t, s), storedRuns)
				s.Close()
				start(t, l.options)
				if kept := must(os.ReadFile(filepath.Join(filepath.Dir(consent), reportFile))); string(kept) != report.Error()+"\n" {
					t.Errorf("the evidence says %s", kept)
				}
			})
		}
	}
}

func TestATornLastRecordIsNoLoss(t *testing.T) {
	for name, c := range map[string]struct {
		tear func(data []byte) []byte
		lost int
	}{
		"a record begun":           {func(data []byte) []byte { return append(data, data[:200]...) }, 0},
		"less than its head":       {func(data []byte) []byte { return append(data, data[:5]...) }, 0},
		"zeros":                    {func(data []byte) []byte { return append(data, make([]byte, 4096)...) }, 0},
		"a sync reported too soon": {cut(10), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := leaveStore(t, "", true)
			l.edit("msgs/3.blk", c.tear)
			if got := countRuns(t, start(t, l.options)); got != storedRuns-c.lost {
				t.Errorf("%d of %d runs are left", got, storedRuns)
			}
		})
	}
}

func TestWhatWasRemovedOnPurposeIsNoLoss(t *testing.T) {
	t.Parallel()
	l := leaveStore(t, "", false)
	// An earlier release keeps no account of what it removes.
	other := natstest.Server(t, func(o *server.Options) { o.StoreDir = l.options.DataDir })
	stream := must(must(jetstream.New(natstest.Connect(t, other))).Stream(t.Context(), shardName))
	check(t, stream.Purge(t.Context(), jetstream.WithPurgeKeep(5)))
	other.Shutdown()
	other.WaitForShutdown()

	for _, remove := range []func(s *Server){
		func(s *Server) { check(t, openJournal(t, s).Purge(t.Context(), runKey(storedRuns-1))) },
		func(s *Server) { check(t, must(openJetStream(t, s).Stream(t.Context(), shardName)).Purge(t.Context())) },
		func(s *Server) { check(t, openJetStream(t, s).DeleteStream(t.Context(), shardName)) },
	} {
		s := start(t, l.options)
		remove(s)
		s.Close()
		check(t, os.Remove(filepath.Join(l.options.DataDir, manifestFile))) // As after a crash.
	}
	start(t, l.options)
}

func TestTheStoresLimitIncludesTheJournalsBound(t *testing.T) {
	t.Parallel()
	s := start(t, Options{})
	storeRun(t, openJournal(t, s), 0)
	if used, limit := s.StoreBytes(); used == 0 || limit != storeBytes {
		t.Errorf("got %d of %d", used, limit)
	}
}
