package quickjs

import (
	"fmt"
	"iter"
	"math"
	"strconv"
)

const (
	// An integer that a number cannot hold has at least minLongDigits. Past maxLongDigits it is Infinity.
	minLongDigits = 16
	maxLongDigits = 308
	// maxRoundings bounds what is remembered. Past it, every long number is suspect.
	maxRoundings  = 1 << 18
	roundingBytes = 48

	exactAdvice = "To keep such integers exact, as BigInts that a call can send, call with tools.<name>(args, { exact: true }), " +
		"parse with fabric.parseJSON(text), or write 123n."
)

// roundings remembers the integers that a program was given and that a number
// cannot hold, such as 64-bit IDs, so that no call sends one with other digits.
type roundings struct {
	// byNumber is keyed by the number that each integer rounds to, without its sign.
	byNumber map[float64]rounding
	// given has the long integers that came from outside just as a number prints them.
	given            map[float64]bool
	overflowed, told bool
}

type rounding struct {
	// parsed is set if the program has the rounded number. Otherwise the integer was
	// only in its code or in a text, and may never have become a number.
	parsed bool
	// held is set if the number is exactly the integer, and only prints as another.
	held bool
}

// longInteger is a run of digits in some text.
type longInteger struct {
	digits string
	number float64
	// quoted is set if it is within a string, supposing that the text is JSON.
	quoted bool
}

// printed is how JavaScript spells the number, apart from using an exponent.
func (n longInteger) printed() string { return strconv.FormatFloat(n.number, 'f', -1, 64) }

// exactValue is how BigInt and toFixed spell it.
func (n longInteger) exactValue() string { return strconv.FormatFloat(n.number, 'f', 0, 64) }

// longIntegers yields the runs of digits from 2^53 up, other than those of a fraction.
func longIntegers[Text string | []byte](text Text) iter.Seq[longInteger] {
	isDigit := func(at int) bool { return at < len(text) && text[at]-'0' <= 9 }
	return func(yield func(longInteger) bool) {
		quoted := false
		for at := 0; at < len(text); at++ {
			switch c := text[at]; {
			case c == '"':
				quoted = !quoted
			case c == '\\' && at+5 < len(text) && text[at+1] == 'u':
				at += 5
			case c == '\\':
				at++
			case c-'1' <= 8:
				start := at
				for isDigit(at + 1) {
					at++
				}
				if size := at + 1 - start; size < minLongDigits || size > maxLongDigits || inFraction(text, start) {
					continue
				}
				n := longInteger{digits: string(text[start : at+1]), quoted: quoted}
				if n.number, _ = strconv.ParseFloat(n.digits, 64); n.number >= 1<<53 && !yield(n) {
					return
				}
			}
		}
	}
}

func inFraction[Text string | []byte](text Text, at int) bool {
	for at > 0 && text[at-1] == '0' {
		at--
	}
	return at > 1 && text[at-1] == '.' && text[at-2]-'0' <= 9
}

// noteInput is noteIntegers for a text from outside, which no rounding of the program's has made.
func noteInput[Text string | []byte](g *guest, text Text, parsed bool) (warning string) {
	r := &g.roundings
	for n := range longIntegers(text) {
		g.pollIfDue()
		if len(r.given) < maxRoundings && n.digits == n.printed() {
			if r.given == nil {
				r.given = map[float64]bool{}
			}
			r.given[n.number] = true
		}
	}
	return noteIntegers(g, text, parsed)
}

// noteIntegers remembers the long integers of a text that reaches the program. If
// parsed is set, the text is JSON whose numbers the program has been given. It
// returns a warning the first time that one of those was rounded.
func noteIntegers[Text string | []byte](g *guest, text Text, parsed bool) (warning string) {
	r := &g.roundings
	for n := range longIntegers(text) {
		g.pollIfDue()
		printed := n.printed()
		if printed == n.digits {
			continue
		}
		rounded := parsed && !n.quoted
		if rounded && !r.told {
			r.told = true
			warning = fmt.Sprintf("The integer %s is past 2^53 and was rounded to %s, which no call may send. %s", n.digits, printed, exactAdvice)
		}
		known, isKnown := r.byNumber[n.number]
		switch {
		case !isKnown && len(r.byNumber) == maxRoundings:
			r.overflowed = true
			continue
		case r.byNumber == nil:
			r.byNumber = map[float64]rounding{}
		}
		r.byNumber[n.number] = rounding{parsed: known.parsed || rounded, held: known.held || n.exactValue() == n.digits}
	}
	return warning
}

// suspects reports whether a number may be the rounding of an integer that the program was given.
func (r *roundings) suspects(number float64) bool {
	_, known := r.byNumber[math.Abs(number)]
	return known || r.overflowed
}

// spelledIn finds the digits of a number that was rounded, wherever they stand: they may be in a URL by now.
func (r *roundings) spelledIn(args []byte) (digits string, found bool) {
	if len(r.byNumber) == 0 {
		return "", false
	}
	for n := range longIntegers(args) {
		known, isKnown := r.byNumber[n.number]
		switch {
		case !isKnown:
		case n.digits == n.printed():
			if known.parsed || !r.given[n.number] {
				return n.digits, true
			}
		case n.digits == n.exactValue() && !known.held:
			return n.digits, true
		}
	}
	return "", false
}

func roundedRefusal(name, number string) string {
	return fmt.Sprintf("%.128s was not called: %s in its arguments is an integer past 2^53 that was rounded. %s", name, number, exactAdvice)
}
