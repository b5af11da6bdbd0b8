//go:build unix

package ops_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func TestANodeWhoseStoreLostMessagesWaitsForItsOperator(t *testing.T) {
	t.Parallel()
	const runs = 12
	payment := func(i int) host.Program {
		return host.Program{ID: fmt.Sprint("pay-", i), Code: "return await tools.pay()"}
	}
	for name, c := range map[string]struct {
		harm func(shard, block string, data []byte, third int) error
		// kept is a run that must outlive the loss, if any can.
		kept string
	}{
		"a flipped bit": {func(_, block string, data []byte, third int) error {
			data[third] ^= 1
			return os.WriteFile(block, data, 0o600)
		}, "pay-11"},
		"a block cut short":   {func(_, block string, _ []byte, third int) error { return os.Truncate(block, int64(third)) }, "pay-0"},
		"a removed directory": {func(shard, _ string, _ []byte, _ int) error { return os.RemoveAll(shard) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := t.TempDir()
			n := startNode(t, data, "--shards", "1")
			p := anonymousPayer(t, n.URL)
			p.release()
			for i := range runs {
				wantResult(t, p.run(payment(i)), events.StatusOK, "paid")
			}
			n.stop(syscall.SIGKILL)

			shard := filepath.Join(data, "nats/jetstream/$G/streams/FABRIC_JOURNAL_0")
			block := filepath.Join(shard, "msgs/1.blk")
			stored, err := os.ReadFile(block)
			must(t, err)
			must(t, c.harm(shard, block, stored, regexp.MustCompile(`"intent"`).FindAllIndex(stored, 3)[2][0]))
			harmed, _ := os.ReadFile(block)

			expect(t, 2, "has lost messages", "run", "-", "--data", data)
			report, code := fabric(t, "", "node", "--data", data, "--listen", anyPort)
			consent := regexp.MustCompile(`Create the empty file (.+)`).FindStringSubmatch(report)
			if code != 2 || consent == nil {
				t.Fatalf("exit code %d: %s", code, report)
			}
			must(t, os.WriteFile(consent[1], nil, 0o600))

			n = startNode(t, data)
			expect(t, 0, "42", "run", "-", "--server", n.URL)
			if c.kept != "" {
				expect(t, 0, "is verified", "replay", c.kept, "--server", n.URL)
			}
			if evidence, _ := os.ReadFile(filepath.Join(filepath.Dir(consent[1]), "FABRIC_JOURNAL_0-1.blk")); !bytes.Equal(evidence, harmed) {
				t.Errorf("the evidence has %d bytes, and the damaged block had %d", len(evidence), len(harmed))
			}
		})
	}
}
