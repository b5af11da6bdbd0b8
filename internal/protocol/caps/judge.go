package caps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/spell"
)

// Applies reports whether any of the caps is on a call's tool.
func Applies(caps []events.Cap, call events.Call) bool {
	return slices.ContainsFunc(caps, func(c events.Cap) bool { return c.Tool == call.Name })
}

// Counts reports whether any of the caps on a call's tool needs the tally.
func Counts(caps []events.Cap, call events.Call) bool {
	return slices.ContainsFunc(caps, func(c events.Cap) bool { return c.Tool == call.Name && c.Each == "" })
}

// Excess says which cap a call would pass.
type Excess struct {
	events.Cap
	// Reason is for the program, or for the person who decides.
	Reason string
	// Counted is set if a check of the earlier charges might make room.
	Counted bool
}

// Judge decides on a run's calls in turn, each as if those before it had been charged.
type Judge struct {
	header *events.Header
	tally  *Tally
	nowMS  int64
	// used has what each of the header's caps has counted, once that is needed.
	used []*big.Rat
	// Charges are those that must be stored before their calls may start.
	Charges []Charge
}

// NewJudge returns a judge for one batch of calls.
func NewJudge(header *events.Header, tally *Tally, nowMS int64) *Judge {
	return &Judge{header: header, tally: tally, nowMS: nowMS, used: make([]*big.Rat, len(header.Policy.Caps))}
}

// Admit returns the cap that a call would pass, or else adds its charge if it needs one.
// A person's approval lifts only the caps that ask for it.
func (j *Judge) Admit(call events.Call, approved bool) (excess *Excess) {
	caps := j.header.Policy.Caps
	charge := Charge{Key: j.header.CallKey(call.Number), Run: j.header.Run, Call: call.Number, Tool: call.Name, At: j.nowMS, After: j.tally.Sequence}
	if j.tally.charges.Get(charge.Key) != nil {
		return nil
	}
	for i, c := range caps {
		if c.Tool != call.Name {
			continue
		}
		amount := amountAt(call.Args, c.Sum+c.Each)
		// An amount that cannot be read may be any, so if it is approved it uses the cap up.
		if counted := cmp.Or(amount, c.Max); c.Sum != "" && exact(counted).Cmp(exact(charge.Amounts[c.Sum])) >= 0 {
			if charge.Amounts == nil {
				charge.Amounts = map[string]json.Number{}
			}
			charge.Amounts[c.Sum] = counted
		}
		asks := c.Over == events.OverApprove
		if over := j.excess(i, amount); over != nil && (!asks || !approved) && (excess == nil || !asks) {
			excess = over
		}
	}
	if excess != nil || !Counts(caps, call) {
		return excess
	}
	j.Charges = append(j.Charges, charge)
	for i, c := range caps {
		if c.Tool == call.Name && c.Each == "" {
			j.usedOf(i).Add(j.usedOf(i), exact(weight(c, "1", charge.Amounts)))
		}
	}
	return nil
}

func (j *Judge) excess(index int, amount json.Number) *Excess {
	c := j.header.Policy.Caps[index]
	over := func(counted bool, format string, args ...any) *Excess {
		return &Excess{c, fmt.Sprintf(format, args...), counted}
	}
	span := "in all"
	if c.WithinMS > 0 {
		span = "within " + spell.Duration(c.WithinMS)
	}
	switch {
	case c.Calls != nil:
		if used := j.usedOf(index); used.Cmp(big.NewRat(int64(*c.Calls), 1)) >= 0 {
			return over(true, "it is capped at %s %s, and has had %s", spell.Count(int64(*c.Calls), "call"), span, decimal(used))
		}
	case amount == "":
		return over(false, "its %s is capped at %s, and must be given once, as a number that is not negative", c.Sum+c.Each, c.Max)
	case c.Each != "":
		if exact(amount).Cmp(exact(c.Max)) > 0 {
			return over(false, "its %s is %s, which is over the cap of %s for one call", c.Each, amount, c.Max)
		}
	case new(big.Rat).Add(j.usedOf(index), exact(amount)).Cmp(exact(c.Max)) > 0:
		return over(true, "its %s is capped at %s %s, of which %s is used, and this call has %s", c.Sum, c.Max, span, decimal(j.usedOf(index)), amount)
	}
	return nil
}

func (j *Judge) usedOf(index int) *big.Rat {
	if j.used[index] != nil {
		return j.used[index]
	}
	c := j.header.Policy.Caps[index]
	recent := func(at int64) bool { return c.WithinMS == 0 || at > j.nowMS-c.WithinMS }
	// Exact arithmetic is slow, and amounts repeat, so each is added once with its number.
	amounts := map[json.Number]int64{}
	for charge := range j.tally.charges.Values() {
		if charge.Tool == c.Tool && charge.State != Void && (charge.State == Open || recent(charge.At)) {
			amounts[weight(c, "1", charge.Amounts)]++
		}
	}
	for _, total := range j.tally.summary.Totals {
		if total.Tool == c.Tool && recent(total.At) {
			amounts[weight(c, json.Number(fmt.Sprint(total.Calls)), total.Amounts)]++
		}
	}
	used := new(big.Rat)
	for amount, times := range amounts { //nolint:gocritic // A sum has no order.
		used.Add(used, new(big.Rat).Mul(exact(amount), big.NewRat(times, 1)))
	}
	j.used[index] = used
	return used
}

// weight is what some calls count for under a cap.
func weight(c events.Cap, calls json.Number, amounts map[string]json.Number) json.Number {
	if c.Calls != nil {
		return calls
	}
	return amounts[c.Sum]
}
