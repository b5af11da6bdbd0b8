package quickjs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/kernel"
)

// How long a guest waits must not show, even in where its memory runs out.
func TestCompactingChangesNothing(t *testing.T) {
	r := stock(t)
	p := withMemory(`const kept = Array(5e4).fill(7); tools.fail(); await tools.echo({}); print(kept[49999]); `+fillsMemory, 3<<20)
	want := run(t, p)

	loaded, _ := r.Load(p)
	defer loaded.Close()
	g, w := loaded.(*guest), &world{now: startTime}
	var state kernel.State
	for input, more := (kernel.Input{Now: startTime}), true; more; input, more = w.next(false) {
		state, _ = g.Step(input, w)
		for r.compactOne(time.Now().Add(time.Hour)) {
		}
		g.mu.Lock()
		if compacted := g.patch != nil && g.memory == nil; compacted != (state.Failure == nil) {
			t.Errorf("after %+v, compacted is %t", input, compacted)
		}
		g.mu.Unlock()
	}
	if got := strings.Join(w.logs, "\n") + "\n" + state.Failure.Error(); got != want || !strings.HasPrefix(got, "7\n301") {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

func TestManyWaitingGuestsHoldFewMemories(t *testing.T) {
	r := stock(t)
	guests := make([]kernel.Guest, maxResting+50)
	for i := range guests {
		guests[i], _ = r.Load(program(fmt.Sprintf("const own = %d; return own + await tools.echo()", i)))
		defer guests[i].Close()
		if _, err := guests[i].Step(kernel.Input{}, new(world)); err != nil {
			t.Fatal(err)
		}
	}
	r.compactor.mu.Lock()
	if resting := r.compactor.resting.Len(); resting > maxResting+1 {
		t.Errorf("%d guests hold a memory", resting)
	}
	r.compactor.mu.Unlock()
	for i, guest := range guests {
		state, err := guest.Step(kernel.Input{Call: 1, Value: []byte("1")}, new(world))
		if err != nil || state.Value == nil || *state.Value != fmt.Sprint(i+1) {
			t.Fatalf("guest %d: got %+v, %v", i, state, err)
		}
	}
}
