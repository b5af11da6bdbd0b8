package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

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

func TestTheCorrectedProgramPaysOnce(t *testing.T) {
	server := natstest.Server(t)
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: natstest.Connect(t, server)})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()

	example := exec.CommandContext(t.Context(), os.Args[0])
	example.Env = append(os.Environ(), "RUN_EXAMPLE=1", "FABRIC_SERVER="+server.ClientURL())
	want := regexp.MustCompile(`(?s)recipt.*"receipt 1".*continues: .*mailed ann: Paid, with receipt 1\n.*Payments made: 1\n$`)
	if output, err := example.CombinedOutput(); err != nil || !want.Match(output) {
		t.Fatalf("got %q: %v", output, err)
	}
}
