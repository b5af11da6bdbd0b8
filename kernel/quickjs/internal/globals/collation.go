package globals

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the table
	"encoding/json"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed collation.json.gz
var packedCollation []byte

// element is a collation element of the Unicode Collation Algorithm. A weight of 0 is skipped.
type element [4]int32

// The fields of an element.
const (
	primary   = iota // the letter
	secondary        // the accent
	tertiary         // the variant, such as a capital or a ligature
	upper            // 1 for upper case
)

// maxContraction is the most characters that sort as one.
const maxContraction = 3

// collationTable is the root order of CLDR, as tools/collation.mjs writes it.
type collationTable struct {
	// Order has one character for each primary weight from 1 up, or NUL where only a contraction has that weight.
	Order string `json:"order"`
	// Others has every other character and contraction.
	Others          map[string][]element `json:"others"`
	LastPunctuation int32                `json:"lastPunctuation"`
	LastAssigned    int32                `json:"lastAssigned"`
	Digits          string               `json:"digits"`

	primaries  map[rune]int32
	contracted map[rune]bool
	digits     map[rune]bool
}

// loadCollation waits for the first comparison, which most processes never make.
var loadCollation = sync.OnceValues(func() (*collationTable, error) {
	text, err := gzip.NewReader(bytes.NewReader(packedCollation))
	if err != nil {
		return nil, err
	}
	t := &collationTable{contracted: map[rune]bool{}, digits: map[rune]bool{}}
	if err := json.NewDecoder(text).Decode(t); err != nil {
		return nil, err
	}
	order := []rune(t.Order)
	t.primaries = make(map[rune]int32, len(order))
	for i, r := range order {
		t.primaries[r] = int32(i + 1)
	}
	for unit := range t.Others {
		if first, size := utf8.DecodeRuneInString(unit); size < len(unit) {
			t.contracted[first] = true
		}
	}
	for _, r := range t.Digits {
		t.digits[r] = true
	}
	return t, nil
})

// appendUnit appends the elements of the text's first character or contraction, and returns the remaining text.
func (t *collationTable) appendUnit(elements []element, text string) ([]element, string) {
	first, size := utf8.DecodeRuneInString(text)
	if t.contracted[first] {
		for end := min(len(text), maxContraction*utf8.UTFMax); end > size; end-- {
			if found, ok := t.Others[text[:end]]; ok {
				return append(elements, found...), text[end:]
			}
		}
	}
	if found, ok := t.Others[text[:size]]; ok {
		return append(elements, found...), text[size:]
	}
	weight, assigned := t.primaries[first]
	if !assigned {
		weight = t.LastAssigned + first
	} else if weight > t.LastAssigned {
		weight += unicode.MaxRune
	}
	return append(elements, element{weight, 1, 1}), text[size:]
}
