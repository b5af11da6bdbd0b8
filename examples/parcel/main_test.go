package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_EXAMPLE") != "" {
		main()
		return
	}
	m.Run()
}

func TestAParcelIsSignedForOrRefunded(t *testing.T) {
	server := natstest.Server(t)
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: natstest.Connect(t, server)})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()

	step := func(want string, args ...string) {
		t.Helper()
		example := exec.CommandContext(t.Context(), os.Args[0], args...)
		example.Env = append(os.Environ(), "RUN_EXAMPLE=1", "FABRIC_SERVER="+server.ClientURL())
		if output, err := example.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(output) {
			t.Fatalf("got %q, want %q: %v", output, want, err)
		}
	}
	step(`^the shop has shipped parcel-17\nfabric_exec is sleeping.*\n  the event "delivered"`)
	step(`^fabric_exec is sleeping`)
	carrier, err := host.New(natstest.Connect(t, server), host.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer carrier.Close()
	if _, err := carrier.Send(t.Context(), "parcel-17", host.RunEvent{Name: "delivered", Value: []byte(`{"signedBy": "ann"}`)}); err != nil {
		t.Fatal(err)
	}
	step(`^signed for by ann\n$`)
	step(`^the shop has shipped lost\nthe shop has refunded lost\nrefunded\n$`, "-order=lost", "-patience=50ms")
}
