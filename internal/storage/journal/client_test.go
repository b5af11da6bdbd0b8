package journal

import (
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestAConsumerThatCannotBePlacedYetIsTriedAgain(t *testing.T) {
	t.Parallel()
	conn := natstest.Connect(t, natstest.Server(t))
	c, _, err := newClient(conn)
	if err != nil {
		t.Fatal(err)
	}
	refusals := 0
	// The server answers on $JS.API itself, so the stand-in has a subject of its own.
	_, err = conn.Subscribe("create", func(msg *nats.Msg) {
		answer := `{}`
		if refusals++; refusals <= 3 {
			answer = fmt.Sprintf(`{"error":{"code":503,"err_code":%d}}`, codeServerFull)
		}
		_ = msg.Respond([]byte(answer))
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.call(t.Context(), request{subject: "create", try: patience}, &response{}); !errors.Is(err, ErrFull) {
		t.Errorf("any other request got %v, want ErrFull", err)
	}
	if err := c.call(t.Context(), request{subject: "create", try: patience, places: true}, &response{}); err != nil {
		t.Error(err)
	}
}
