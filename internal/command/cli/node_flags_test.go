package cli

import (
	"testing"
	"time"

	"github.com/fabricfleet/fabric/internal/storage/broker"
)

func TestANodesDefaultsAreTheDocumentedOnes(t *testing.T) {
	const day = 24 * time.Hour
	flags, err := nodeFlagsFrom("name: a")
	if err != nil {
		t.Fatal(err)
	}
	if node := flags.node; node.Retention != 30*day || node.HostWait != day || node.ApprovalWait != 7*day {
		t.Errorf("runs are kept for %s, and wait %s for a host and %s for a decision", node.Retention, node.HostWait, node.ApprovalWait)
	}
	if broker.DefaultListen != "127.0.0.1:4222" {
		t.Errorf("a node listens on %s", broker.DefaultListen)
	}
}
