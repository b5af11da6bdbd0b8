package caps

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// amountPattern is a JSON number that is not negative, and small enough to add exactly.
var amountPattern = regexp.MustCompile(`^[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?$`)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// amountAt returns the amount at a JSON pointer, or "" if there is none.
func amountAt(value json.RawMessage, pointer string) json.Number {
	for _, token := range strings.Split(pointer, "/")[1:] {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		if index, err := strconv.Atoi(token); json.Unmarshal(value, &members) == nil {
			value = soleMember(members, pointerEscapes.Replace(token))
		} else if err == nil && json.Unmarshal(value, &elements) == nil && index >= 0 && index < len(elements) {
			value = elements[index]
		} else {
			return ""
		}
	}
	if !amountPattern.Match(value) {
		return ""
	}
	return json.Number(value)
}

// soleMember returns nothing if another key differs only in letter case. Go's
// decoder would give a tool either value, so {"cents": 1, "Cents": 9999} has no amount.
func soleMember(members map[string]json.RawMessage, name string) json.RawMessage {
	for other := range members { //nolint:gocritic // Any such key gives the same result.
		if other != name && strings.EqualFold(other, name) {
			return nil
		}
	}
	return members[name]
}

// exact adds as decimals do, so that 0.1 and 0.2 fit a cap of 0.3. No amount is zero.
func exact(amount json.Number) *big.Rat {
	if value, ok := new(big.Rat).SetString(string(amount)); ok {
		return value
	}
	return new(big.Rat)
}

func decimal(value *big.Rat) string {
	digits, _ := value.FloatPrec()
	return value.FloatString(digits)
}
