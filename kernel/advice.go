package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
)

// listedUnused is how many of the inherited effects that were not asked for get a line.
const listedUnused = 10

// footer is what follows an outcome's calls: what became of the run's inheritance,
// and how to go on after a failure.
func (l *Ledger) footer(stop *events.Stop, status events.Status, calls []*Entry) string {
	header := l.Header
	if header.Continues != "" && !l.Continued {
		return ""
	}
	var notes []string
	inherited := len(only(calls, func(e *Entry) bool { return e.Intent.Inherits != 0 && e.Intent.Effect && e.ran }))
	if status == events.StatusOK && inherited > 0 {
		notes = append(notes, fmt.Sprintf("Effects that had already run and were not repeated: %d.", inherited))
	}
	unused := l.unusedEffects()
	if len(unused) > 0 {
		notes = append(notes, "Effects that ran earlier and still stand, which this program did not ask for:")
		for _, input := range unused[:min(len(unused), listedUnused)] {
			notes = append(notes, "  "+spellBriefly(*input.Call, shortArguments)+" → "+string(briefResult(input.Result, shortArguments)))
		}
		if more := len(unused) - listedUnused; more > 0 {
			notes = append(notes, fmt.Sprintf("  and %d more", more))
		}
	}

	ran := len(unused) > 0 || slices.ContainsFunc(calls, func(e *Entry) bool { return e.Intent.Effect && e.ran })
	switch {
	case status == events.StatusOK, !header.Policy.OfferContinues, l.Damaged:
	case slices.ContainsFunc(calls, (*Entry).Uncertain):
		notes = append(notes, fmt.Sprintf(`This is run %q. Once the user has settled each call that may have run ("fabric settle", or the inbox), send the whole program with continues: %[1]q.`, header.Run))
	case ran:
		notes = append(notes, fmt.Sprintf("To finish, send the whole corrected program with continues: %q. Keep the calls that ran as they are: they return their results and do not run again. Up to the last of them, reads, dates and random values are the same too. To really redo one, name its tool in again.", header.Run))
	case stop.Cut != events.CutRepeat: // The guard has named the run to continue.
		notes = append(notes, fmt.Sprintf("No effect ran. To try again, send the whole corrected program with continues: %q.", header.Run))
	}
	return strings.Join(notes, "\n")
}

func (l *Ledger) unusedEffects() (unused []events.Inherited) {
	if l.Header.Inheritance == nil {
		return nil
	}
	for i, input := range l.Header.Inheritance.Inputs {
		if input.Ran && !l.UsedInherited(i+1) && !slices.Contains(l.Header.Again, input.Call.Name) {
			unused = append(unused, input)
		}
	}
	return unused
}
