package caps

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// A tally is not worth folding below foldFrom charges.
	foldFrom = 64
	// A folded charge loses its key, so an owner that was replaced could make it again.
	// None lingers for foldAgeMS.
	foldAgeMS = 3_600_000
	// maxChargeBytes keeps a record within one message.
	maxChargeBytes = 64 << 10
)

// Summary is what a record says of the whole tally.
type Summary struct {
	// The charges in the records up to the sequence Folded are in Totals.
	Folded uint64  `json:"folded,omitempty"`
	Totals []Total `json:"totals,omitempty"`
	// WindowMS is the longest window of any cap so far.
	WindowMS int64 `json:"windowMs,omitempty"`
	// KeepUntil is when every window has passed, and every run that charged has used up
	// its waits. Retention counts from then.
	KeepUntil int64 `json:"keepUntil,omitempty"`
}

// Total stands for a tool's folded charges. At is the time of the latest.
type Total struct {
	Tool    string                 `json:"tool"`
	Calls   int64                  `json:"calls"`
	Amounts map[string]json.Number `json:"amounts,omitempty"`
	At      int64                  `json:"at"`
}

// Next returns the record to append, with as many of the charges as fit.
func (t *Tally) Next(header *events.Header, nowMS int64, charges []Charge) Record {
	record := Record{Summary: t.summary}
	record.WindowMS = t.window(header)
	record.KeepUntil = max(record.KeepUntil, nowMS+record.WindowMS+header.Policy.MaxWaitMS)
	for bytes := 0; len(charges) > 0 && bytes < maxChargeBytes; charges = charges[1:] {
		record.Charges, bytes = append(record.Charges, charges[0]), bytes+len(plainjson.MustMarshal(charges[0]))
	}
	if t.charges.Len() < foldFrom {
		return record
	}
	record.Folded, record.Totals = t.Sequence, slices.Clone(record.Totals)
	if kept := t.firstKept(t.horizon(header, nowMS)); kept != nil {
		record.Folded = kept.After
	}
	for charge := range t.charges.Values() {
		if charge.After >= record.Folded {
			break
		}
		if charge.State != Void {
			record.fold(charge)
		}
	}
	return record
}

// Overdue returns a run that has not been checked, and whose charge would be folded
// next if its fate were known. It is empty if there is none.
func (t *Tally) Overdue(header *events.Header, nowMS int64, checked map[string]bool) string {
	if t.charges.Len() < foldFrom {
		return ""
	}
	horizon := t.horizon(header, nowMS)
	if kept := t.firstKept(horizon); kept != nil && kept.At <= horizon && !checked[kept.Run] {
		return kept.Run
	}
	return ""
}

func (t *Tally) window(header *events.Header) int64 {
	window := t.summary.WindowMS
	for _, c := range header.Policy.Caps {
		window = max(window, c.WithinMS)
	}
	return window
}

// horizon is the time of the latest charge that may be folded.
func (t *Tally) horizon(header *events.Header, nowMS int64) int64 {
	return nowMS - max(t.window(header), foldAgeMS)
}

// firstKept returns the oldest charge that cannot be folded, if there is one.
func (t *Tally) firstKept(horizon int64) *Charge {
	for charge := range t.charges.Values() {
		if charge.State < Started || charge.At > horizon {
			return charge
		}
	}
	return nil
}

func (s *Summary) fold(charge *Charge) {
	at := slices.IndexFunc(s.Totals, func(total Total) bool { return total.Tool == charge.Tool })
	if at < 0 {
		at, s.Totals = len(s.Totals), append(s.Totals, Total{Tool: charge.Tool})
	}
	total, amounts := &s.Totals[at], map[string]json.Number{}
	maps.Copy(amounts, total.Amounts)
	for pointer, amount := range charge.Amounts { //nolint:gocritic // Each sum is apart from the others.
		amounts[pointer] = json.Number(decimal(new(big.Rat).Add(exact(amounts[pointer]), exact(amount))))
	}
	total.Calls, total.Amounts, total.At = total.Calls+1, amounts, max(total.At, charge.At)
}
