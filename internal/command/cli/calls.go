package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/terminal"
)

// maxListedCalls bounds what a range such as 1-999999999 may expand to.
const maxListedCalls = 100_000

// listedArgumentChars keeps one long call from scrolling the others away.
const listedArgumentChars = 500

// parseCalls reads call numbers such as "1,3-5", and returns each once, in order.
func parseCalls(list string) ([]int, error) {
	var calls []int
	for item := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first < 1 || last < first {
			return nil, fmt.Errorf("%.40q is neither a call's number nor a range such as 3-5", item)
		}
		if last-first >= maxListedCalls-len(calls) {
			return nil, fmt.Errorf("at most %d calls can be listed", maxListedCalls)
		}
		for offset := range last - first + 1 {
			calls = append(calls, first+offset)
		}
	}
	if len(calls) == 0 {
		return nil, fmt.Errorf("%q lists no call", list)
	}
	slices.Sort(calls)
	return slices.Compact(calls), nil
}

// formatCalls is the reverse of parseCalls.
func formatCalls(calls []int) string {
	var items []string
	for calls = slices.Sorted(slices.Values(calls)); len(calls) > 0; {
		item, count := strconv.Itoa(calls[0]), 1
		for count < len(calls) && calls[count] == calls[0]+count {
			count++
		}
		if count > 1 {
			item += "-" + strconv.Itoa(calls[count-1])
		}
		items, calls = append(items, item), calls[count:]
	}
	return strings.Join(items, ",")
}

func callNumbers(pending []events.Pending) []int {
	numbers := make([]int, len(pending))
	for i, call := range pending {
		numbers[i] = call.Number
	}
	return numbers
}

func listPending(w io.Writer, pending []events.Pending, maxChars int) {
	for _, call := range pending {
		fmt.Fprintf(w, "%5d  %s\n", call.Number, describePending(call, maxChars))
		if call.Reason != "" {
			fmt.Fprintf(w, "       %s\n", terminal.Line(call.Reason))
		}
	}
}

// describePending spells a call on one line, with its arguments cut to maxChars.
func describePending(call events.Pending, maxChars int) string {
	args := []rune(string(call.Args))
	shown := string(args[:min(len(args), maxChars)])
	if hidden := len(args) - maxChars; hidden > 0 {
		shown += fmt.Sprintf("… %d more characters", hidden)
	}
	return terminal.Line(fmt.Sprintf("%s(%s)", call.Name, shown))
}

// describeDecision says what stands for a call, as in "denied by ann: too much".
func describeDecision(decision events.Decision) string {
	text := verdict(decision.Approved) + " by " + decision.By
	if decision.Reason != "" {
		text += ": " + decision.Reason
	}
	return terminal.Line(text)
}

func verdict(approved bool) string {
	if approved {
		return "approved"
	}
	return "denied"
}
