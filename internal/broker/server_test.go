package broker_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/internal/broker"
)

func BenchmarkStartAndClose(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		server, err := broker.Start(broker.Options{DataDir: dir, Listen: "127.0.0.1:0", Token: "t"})
		if err != nil {
			b.Fatal(err)
		}
		conn, err := server.Connect()
		if err != nil {
			b.Fatal(err)
		}
		js, _ := jetstream.New(conn)
		if _, err := js.CreateStream(b.Context(), jetstream.StreamConfig{Name: "s"}); err != nil {
			b.Fatal(err)
		}
		conn.Close()
		server.Close()
	}
}
