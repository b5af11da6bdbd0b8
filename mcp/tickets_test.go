package mcp

import (
	"os"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/host"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyAnOrphansTicketIsClaimedAgain(t *testing.T) {
	dir := t.TempDir()
	program := host.Program{Code: "1", Payloads: map[string]string{"a": "b"}}
	claim := func(program host.Program) *ticket {
		ticket := must(must(openTickets(dir)).claim(program, newRunID("mcp-a"), func(string) bool { return true }))
		t.Cleanup(ticket.release)
		return ticket
	}

	first := claim(program)
	concurrent := claim(program)
	equal(t, concurrent.resumed, false)
	concurrent.redeem()

	other := claim(host.Program{Code: "1", Payloads: map[string]string{"a": "c"}})
	equal(t, other.resumed, false)
	other.redeem()
	go first.release() // The repeat may overtake it.
	again := claim(program)
	equal(t, again.id, first.id)

	again.redeem()
	late := claim(program)
	equal(t, late.resumed, false)

	if err := os.Chtimes(late.lock.Path(), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	late.release()
	equal(t, claim(program).resumed, false)
	equal(t, len(must(os.ReadDir(dir))), 1)
}
