package actors

import (
	"slices"
	"testing"
	"time"
)

func TestATenantThatSpinsInManyRunsGetsOneShareOfTheCores(t *testing.T) {
	c, flood, other := &cores{free: 1}, &account{}, &account{}
	var claims []*claim
	for _, account := range append(slices.Repeat([]*account{flood}, 50), other) {
		claims = append(claims, &claim{account: account})
		c.ask(claims[len(claims)-1])
	}
	turns := map[*account]int{}
	for range 100 {
		holder := claims[slices.IndexFunc(claims, func(c *claim) bool { return len(c.granted) > 0 })]
		<-holder.granted
		turns[holder.account]++
		c.ask(holder)
	}
	if turns[flood] != 50 || turns[other] != 50 {
		t.Errorf("fifty runs of one tenant had %d turns, and one of another %d", turns[flood], turns[other])
	}
}

func TestAClaimThatLeavesFreesItsSlotOrItsPlace(t *testing.T) {
	c, tenant := &cores{free: 1}, &account{}
	holder, quitter, last := &claim{account: tenant}, &claim{account: tenant}, &claim{account: tenant}
	c.ask(holder)
	c.ask(quitter)
	c.ask(last)
	c.leave(quitter)
	c.leave(holder)
	if len(holder.granted)+len(quitter.granted) != 0 || len(last.granted) != 1 || c.free != 0 {
		t.Errorf("the slot did not pass to the last claim; %d are free", c.free)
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
