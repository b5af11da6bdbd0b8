package globals

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The standard defines only ISO dates. For all other text this file follows what
// Node does, oddities included, since any other reading would be a wrong time.

const (
	maxTimeMS = 8.64e15
	// maxDateBytes bounds a parse, during which the guest cannot be stopped.
	maxDateBytes = 256 << 10
)

var (
	monthStarts = strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")
	zoneHours   = map[string]int64{
		"z": 0, "ut": 0, "utc": 0, "gmt": 0,
		"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
	}
)

// dateReader gathers the fields of a date.
type dateReader struct {
	*dateTokens
	// calendar has up to three numbers, in the order in which they were written.
	calendar []int64
	// month is zero unless the text names one.
	month int64
	// iso is set if all the text is in the standard's format.
	iso bool
	// clock has the hour, minute, second and millisecond, as far as they were read.
	clock    []int64
	meridiem string
	// zoneSign is zero until a zone is read, and zoneMinute negative while it is awaited.
	zoneSign, zoneHour, zoneMinute int64
	// numbered is set once a number was read. Before that, unknown words are ignored.
	numbered bool
}

// parseDate is Date.parse, with its result as text.
func parseDate(text string) string {
	if len(text) > maxDateBytes {
		return "NaN"
	}
	r := dateReader{dateTokens: newDateTokens(text)}
	token, ok := r.readISO()
	for r.numbered = len(r.calendar) > 0; ok && token.kind != dateEnd; token = r.next() {
		ok = r.readLoose(token)
	}
	if ms, valid := r.time(); ok && valid {
		return strconv.FormatInt(ms, 10)
	}
	return "NaN"
}

// readISO reads as much as fits the standard's format, and returns the token after
// that. Once it has met a T, the rest must fit.
func (r *dateReader) readISO() (dateToken, bool) {
	if r.ahead.isSign() {
		sign := r.next()
		year, ok := r.fixed(6, 0, 999_999)
		if !ok || year == 0 && sign.kind == '-' {
			return sign, true
		}
		r.calendar = append(r.calendar, sign.sign()*year)
	} else if year, ok := r.fixed(4, 0, 9999); ok {
		r.calendar = append(r.calendar, year)
	} else {
		return r.next(), true
	}
	for _, most := range []int64{12, 31} {
		if !r.skip('-') {
			break
		}
		number, ok := r.fixed(2, 1, most)
		if !ok {
			return r.next(), true
		}
		r.calendar = append(r.calendar, number)
	}
	if r.ahead.text == "t" {
		r.next()
		if !r.readISOClock() || !r.readISOZone() || r.ahead.kind != dateEnd {
			return dateToken{}, false
		}
	}
	r.iso = r.ahead.kind == dateEnd
	return r.next(), true
}

func (r *dateReader) readISOClock() bool {
	for i, most := range []int64{24, 59, 59} {
		if i > 0 && !r.skip(':') {
			return i == 2
		}
		number, ok := r.fixed(2, 0, most)
		if !ok {
			return false
		}
		r.clock = append(r.clock, number)
	}
	if !r.skip('.') {
		return true
	}
	fraction := r.next()
	r.clock = append(r.clock, fraction.milliseconds())
	return fraction.kind == dateNumber && (r.clock[0] < 24 || fraction.value == 0)
}

func (r *dateReader) readISOZone() (ok bool) {
	if r.ahead.text == "z" {
		r.next()
		return true
	} else if !r.ahead.isSign() {
		return true
	}
	r.zoneSign = r.next().sign()
	if both, ok := r.fixed(4, 0, 2359); ok {
		r.zoneHour, r.zoneMinute = both/100, both%100
		return r.zoneMinute < 60
	}
	if r.zoneHour, ok = r.fixed(2, 0, 23); !ok || !r.skip(':') {
		return false
	}
	r.zoneMinute, ok = r.fixed(2, 0, 59)
	return ok
}

// readLoose takes one token of any other format, and reports whether the date can still be valid.
func (r *dateReader) readLoose(token dateToken) bool {
	inUTC := r.zoneSign != 0 && r.zoneHour == 0 && r.zoneMinute == 0
	switch {
	case token.kind == dateNumber:
		r.numbered = true
		return r.readNumber(token.value)
	case token.kind == dateWord:
		return r.readWord(token.text)
	case token.isSign() && (inUTC || len(r.clock) > 0):
		r.numbered = true
		return r.readOffset(token.sign())
	}
	return !r.numbered || !token.isSign() && token.kind != ')'
}

func (r *dateReader) readNumber(n int64) bool {
	continuesClock := (len(r.clock) == 1 || len(r.clock) == 2) && n < 60 || len(r.clock) == 3 && n < 1000
	switch {
	case r.skip(':'):
		if r.skip(':') {
			r.clock = append(r.clock, n, 0)
			return len(r.clock) == 2
		}
		r.clock = append(r.clock, n)
		r.skip('.')
		return len(r.clock) <= 4
	case r.skip('.') && continuesClock:
		fraction := r.next()
		r.endClock(n, fraction.milliseconds())
		return fraction.kind == dateNumber
	case r.zoneMinute < 0 && n < 60:
		r.zoneMinute = n
		return true
	case continuesClock:
		r.endClock(n)
		return r.ahead.kind == dateEnd || r.ahead.kind == dateSpace || r.ahead.text == "z" || r.ahead.isSign()
	}
	r.calendar = append(r.calendar, n)
	r.skip('-')
	return len(r.calendar) <= 3
}

func (r *dateReader) endClock(last ...int64) {
	r.clock = slices.Concat(r.clock, last, []int64{0, 0, 0, 0})[:4]
}

func (r *dateReader) readWord(word string) bool {
	month := slices.Index(monthStarts, word[:min(len(word), 3)])
	hours, isZone := zoneHours[word]
	switch {
	case (word == "am" || word == "pm") && len(r.clock) > 0:
		r.meridiem = word
	case month >= 0:
		r.month = int64(month + 1)
		r.skip('-')
	case isZone && r.numbered:
		r.zoneSign, r.zoneHour, r.zoneMinute = -1, -hours, 0
	default:
		return !r.numbered && r.ahead.kind != dateNumber
	}
	return true
}

func (r *dateReader) readOffset(sign int64) bool {
	var number dateToken
	if r.ahead.kind == dateNumber {
		number = r.next()
	}
	r.zoneSign, r.zoneHour, r.zoneMinute = sign, number.value, 0
	switch digits := len(number.text); {
	case r.ahead.kind == ':':
		r.zoneMinute = -1
	case digits == 3 || digits == 4:
		r.zoneHour, r.zoneMinute = number.value/100, number.value%100
	default:
		return digits == 1 || digits == 2
	}
	return true
}

// time puts the fields together, in Unix milliseconds.
func (r *dateReader) time() (ms int64, valid bool) {
	year, month, day := r.day()
	r.endClock()
	hour, minute, second, milli := r.clock[0], r.clock[1], r.clock[2], r.clock[3]
	if r.meridiem != "" {
		if hour > 12 {
			return 0, false
		}
		if hour %= 12; r.meridiem == "pm" {
			hour += 12
		}
	}
	offset := int64(uint32(r.zoneHour*3600 + max(r.zoneMinute, 0)*60)) // Node's sum wraps around too.
	clockFits := hour < 24 && minute < 60 && second < 60 && milli < 1000 || hour == 24 && minute+second+milli == 0
	if len(r.calendar) == 0 || year > 1_000_000 || month < 1 || month > 12 || !isDay(day) || !clockFits || offset > math.MaxInt32 {
		return 0, false
	}
	ms = time.Date(int(year), time.Month(month), int(day), int(hour), int(minute), int(second), 0, time.UTC).UnixMilli()
	ms += milli - r.zoneSign*offset*1000
	return ms, ms >= -maxTimeMS && ms <= maxTimeMS
}

// day sorts out the calendar's numbers. A missing one is 1, which as a year means 2001.
func (r *dateReader) day() (year, month, day int64) {
	n := slices.Concat(r.calendar, []int64{1, 1, 1})
	switch {
	case r.iso:
		return n[0], n[1], n[2]
	case r.month == 0 && isDay(n[0]):
		month, day, year = n[0], n[1], n[2]
	case r.month == 0:
		year, month, day = n[0], n[1], n[2]
	case isDay(n[0]):
		day, month, year = n[0], r.month, n[1]
	default:
		year, month, day = n[0], r.month, n[1]
	}
	if year >= 0 && year < 50 {
		year += 2000
	} else if year >= 50 && year < 100 {
		year += 1900
	}
	return year, month, day
}

func isDay(n int64) bool { return n >= 1 && n <= 31 }
