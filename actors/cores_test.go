package actors

import (
	"slices"
	"testing"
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
