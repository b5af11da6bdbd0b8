package main

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_EXAMPLE") != "" {
		main()
		return
	}
	m.Run()
}

func TestBankChargesOnceForEachKey(t *testing.T) {
	bank := bank(t.TempDir())
	for _, cents := range []int{5, 700} {
		if got, err := bank.charge("k/1", cents); err != nil || got != (receipt{"k/1", 5}) {
			t.Fatalf("got %v: %v", got, err)
		}
	}
}

func TestPaymentSurvivesItsHost(t *testing.T) {
	server := natstest.Server(t)
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: natstest.Connect(t, server), HostGrace: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()

	records := t.TempDir()
	for _, step := range []struct{ flag, want string }{
		{"-die=true", "charged, and dying before the answer\n"},
		{"-die=false", "shipped, with 4200 cents paid\n"},
	} {
		example := exec.CommandContext(t.Context(), os.Args[0], "-bank", records, step.flag)
		example.Env = append(os.Environ(), "RUN_EXAMPLE=1", "FABRIC_SERVER="+server.ClientURL())
		if output, err := example.CombinedOutput(); string(output) != step.want {
			t.Fatalf("with %s, got %q: %v", step.flag, output, err)
		}
		if charges, err := os.ReadDir(records); err != nil || len(charges) != 1 {
			t.Fatalf("with %s, the bank has %d charges: %v", step.flag, len(charges), err)
		}
	}
}
