package actors

import (
	"slices"
	"testing"
	"time"
)

func TestATenantThatSpinsInManyRunsGetsOneShareOfTheCores(t *testing.T) {
	c, flood, other := &cores{free: 1, lastTurns: map[string]uint64{}}, "flood", "other"
	var tickets []*ticket
	for _, tenant := range append(slices.Repeat([]string{flood}, 50), other) {
		tickets = append(tickets, &ticket{tenant: tenant})
		c.ask(tickets[len(tickets)-1])
	}
	turns := map[string]int{}
	for range 100 {
		holder := tickets[slices.IndexFunc(tickets, func(c *ticket) bool { return len(c.granted) > 0 })]
		<-holder.granted
		turns[holder.tenant]++
		c.ask(holder)
	}
	if turns[other] < 49 || turns[other] > 50 {
		t.Errorf("fifty runs of one tenant had %d turns, and one of another %d", turns[flood], turns[other])
	}
}

func TestATicketThatLeavesFreesItsSlotOrItsPlace(t *testing.T) {
	c, tenant := &cores{free: 1, lastTurns: map[string]uint64{}}, "acme"
	holder, quitter, last := &ticket{tenant: tenant}, &ticket{tenant: tenant}, &ticket{tenant: tenant}
	c.ask(holder)
	c.ask(quitter)
	c.ask(last)
	c.leave(quitter)
	c.leave(holder)
	if len(holder.granted)+len(quitter.granted) != 0 || len(last.granted) != 1 || c.free != 0 {
		t.Errorf("the slot did not pass to the last ticket; %d are free", c.free)
	}
}

func TestShortBurstsUseUpTheAllowanceAndQuickOnesRestoreIt(t *testing.T) {
	a := firstAllowance("")
	a.spend(freeCompute - 100*time.Microsecond)
	if a.spend(freeCompute - 100*time.Microsecond); a > 0 {
		t.Fatalf("%d ns are left", a)
	}
	a.spend(time.Hour)
	for range 3 {
		a.spend(50 * time.Microsecond)
	}
	if a <= 0 {
		t.Errorf("%d ns are left", a)
	}
}

func TestOnlyComputingMakesARunNeedACore(t *testing.T) {
	c := computing{allowance: firstAllowance("")}
	now := time.Second // It waited that long for the processor.
	if c.count(now); c.needsCore(now) {
		t.Fatal("a wait counted as computing")
	}
	for range freeCompute / pollGap {
		now += pollGap
		c.count(now)
	}
	if !c.needsCore(now) {
		t.Error("a guest that keeps polling needs no core")
	}
}
