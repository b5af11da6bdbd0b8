package globals

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxComparedBytes bounds the time and memory that one comparison takes outside the guest.
const maxComparedBytes = 256 << 10

// afterEveryWeight exceeds the primary weight of any character.
const afterEveryWeight = 1 << 24

// comparison asks for the order of two texts in NFD, with the options of Intl.Collator.
type comparison struct {
	sensitivity, caseFirst     string
	numeric, ignorePunctuation bool
	a, b                       string
}

// compareTexts answers a comparison with -1, 0 or 1. Its fields come in order
// with NUL between them, since JSON would take most of a sort's time.
func compareTexts(arg string) (string, error) {
	fields := strings.SplitN(arg, "\x00", 6)
	if len(fields) != 6 {
		return "", fmt.Errorf("a comparison has 6 fields, not %d", len(fields))
	}
	c := comparison{fields[0], fields[1], fields[2] == "true", fields[3] == "true", fields[4], fields[5]}
	if max(len(c.a), len(c.b)) > maxComparedBytes {
		return "", fmt.Errorf("a locale comparison takes texts of up to %d bytes: compare their beginnings, or use < and >", maxComparedBytes)
	}
	table, err := loadCollation()
	if err != nil {
		return "", err
	}
	a, b := c.elements(table, c.a), c.elements(table, c.b)
	for _, weigh := range c.levels() {
		if order := compareLevel(a, b, weigh); order != 0 {
			return strconv.Itoa(order), nil
		}
	}
	return "0", nil
}

// A level gives an element's weight in one pass over the texts.
type level func(element) int32

func (c comparison) levels() []level {
	letter := func(e element) int32 { return e[primary] }
	accent := func(e element) int32 { return e[secondary] }
	letterCase := func(e element) int32 {
		switch {
		case e[primary] == 0:
			return 0
		case c.caseFirst == "upper":
			return 2 - e[upper]
		default:
			return 1 + e[upper]
		}
	}
	variant := func(e element) int32 {
		if c.caseFirst == "false" {
			return e[tertiary]
		}
		return letterCase(e)<<16 | e[tertiary]
	}
	switch c.sensitivity {
	case "base":
		return []level{letter}
	case "accent":
		return []level{letter, accent}
	case "case":
		return []level{letter, letterCase}
	default:
		return []level{letter, accent, variant}
	}
}

func compareLevel(a, b []element, weigh level) int {
	next := func(elements *[]element) (weight int32) {
		for weight == 0 && len(*elements) > 0 {
			weight, *elements = weigh((*elements)[0]), (*elements)[1:]
		}
		return weight
	}
	for {
		if x, y := next(&a), next(&b); x != y || x == 0 {
			return cmp.Compare(x, y)
		}
	}
}

func (c comparison) elements(t *collationTable, text string) []element {
	elements := make([]element, 0, len(text))
	for text != "" {
		if c.numeric && t.startsWithDigit(text) {
			elements, text = t.appendNumber(elements, text)
		} else {
			elements, text = t.appendUnit(elements, text)
		}
	}
	if !c.ignorePunctuation {
		return elements
	}
	// The accents on a punctuation mark go with it.
	ignoring := false
	return slices.DeleteFunc(elements, func(e element) bool {
		if e[primary] != 0 {
			ignoring = e[primary] > 1 && e[primary] <= t.LastPunctuation
		}
		return ignoring
	})
}

func (t *collationTable) startsWithDigit(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return t.digits[first]
}

// appendNumber appends a run of digits as a mark, the count of significant
// digits and those digits, so that a shorter number comes first.
func (t *collationTable) appendNumber(elements []element, text string) ([]element, string) {
	var digits []element
	for t.startsWithDigit(text) {
		digits, text = t.appendUnit(digits, text)
	}
	zero := t.primaries['0']
	for len(digits) > 0 && digits[0][primary] == zero {
		digits = digits[1:]
	}
	// The mark sorts after every symbol and before signs such as ², which are not digits.
	elements = append(elements, element{zero - 1, 1, 1}, element{afterEveryWeight + int32(len(digits)), 1, 1})
	for _, digit := range digits {
		elements = append(elements, element{digit[primary], 1, 1})
	}
	return elements, text
}
