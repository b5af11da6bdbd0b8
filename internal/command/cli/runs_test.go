package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestATimeIsInUTCUnlessItNamesAZone(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-17":                  "2026-03-17 00:00:00",
		"2026-03-17 14:30":            "2026-03-17 14:30:00",
		"2026-03-17t14:30:05z":        "2026-03-17 14:30:05",
		"2026-03-17T14:30:00+01:00":   "2026-03-17 13:30:00",
		"2026-03-17 14:30:05.120 UTC": "2026-03-17 14:30:05",
		"01/02/2026":                  "",
		"2026-02-30":                  "",
		"-1h":                         "",
	} {
		var moment momentFlag
		got := ""
		if moment.Set(text) == nil {
			got = time.Time(moment).UTC().Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestAFollowingTableShowsEachStatusOnce(t *testing.T) {
	var out strings.Builder
	cmd := Root()
	cmd.SetOut(&out)
	table := &runTable{cmd: cmd, running: map[journal.Key]int{}}
	for _, status := range []events.Status{"running", "running", "waiting", "running", "running", "ok"} {
		if err := table.print([]journal.Summary{{Run: "r", Status: status}}); err != nil {
			t.Fatal(err)
		}
	}
	var shown []string
	for line := range strings.Lines(out.String()) {
		shown = append(shown, strings.Fields(line)[3])
	}
	if got := strings.Join(shown, " "); got != "STATUS running waiting running ok" || len(table.running) > 0 {
		t.Errorf("got %q, and %d runs are remembered", got, len(table.running))
	}
}

// The stories cannot give a run a conversation, nor damage a store.
func TestPurgingAConversationAndAuditingWhatIsLeft(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cache := filepath.Join(os.TempDir(), "fabric-test-cache")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, cache)
	}
	server := natstest.Server(t)
	conn := natstest.Connect(t, server)
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: conn, Shards: 1, CacheDir: cacheDir()})
	must(err)
	defer node.Close()
	h, err := host.New(conn, host.Config{})
	must(err)
	defer h.Close()
	for _, id := range []string{"ann-1", "bob-1", "ann-2", "bob-2"} {
		program := host.Program{ID: id, Conversation: id[:3], Code: `await new Promise((r) => setTimeout(r, 1)); await new Promise((r) => setTimeout(r, 300))`}
		if result := h.Run(t.Context(), program); result.Status != events.StatusOK {
			t.Fatal(result.Text)
		}
	}
	fabric := func(args ...string) (string, error) {
		var out strings.Builder
		root := Root()
		root.SilenceErrors, root.SilenceUsage = true, true
		root.SetArgs(append(args, "--server", server.ClientURL()))
		root.SetOut(&out)
		err := root.ExecuteContext(t.Context())
		return out.String(), err
	}
	if out, err := fabric("purge", "--conversation", "ann", "--yes", "--json"); err != nil || !strings.HasPrefix(out, `{"purged":["ann-1","ann-2"],`) {
		t.Fatalf("got %s: %v", out, err)
	}

	node.Close()
	js, err := jetstream.New(conn)
	must(err)
	stream, err := js.Stream(t.Context(), "FABRIC_JOURNAL_0")
	must(err)
	timer, err := stream.GetLastMsgForSubject(t.Context(), "fabric_store.0.default.bob-2.c.step._.live.running")
	must(err)
	must(stream.DeleteMsg(t.Context(), timer.Sequence))
	want := `Run bob-2 is NOT verified.
  the journal is damaged at commit 2 (event 2): commit 3 stands in its place
Verified 1 of 2 runs of tenant default.
`
	if out, err := fabric("replay", "--all"); out != want || err == nil {
		t.Errorf("got %s: %v", out, err)
	}
}
