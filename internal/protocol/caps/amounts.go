package caps

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/events"
)

// maxCaps bounds the caps of one run.
const maxCaps = 256

// amountPattern is a JSON number that is not negative, and small enough to add exactly.
var amountPattern = regexp.MustCompile(`^[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?$`)

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// amountAt returns the amount at a JSON pointer, or "" if there is none.
func amountAt(value json.RawMessage, pointer string) json.Number {
	for _, token := range strings.Split(pointer, "/")[1:] {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		if index, err := strconv.Atoi(token); json.Unmarshal(value, &members) == nil {
			value = members[pointerEscapes.Replace(token)]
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

// Check returns what is wrong with a list of caps, if anything.
func Check(caps []events.Cap) error {
	if len(caps) > maxCaps {
		return fmt.Errorf("there are %d caps, and the limit is %d", len(caps), maxCaps)
	}
	for i, c := range caps {
		if err := check(c); err != nil {
			return fmt.Errorf("cap %d, on %.128q: %w", i+1, c.Tool, err)
		}
	}
	return nil
}

func check(c events.Cap) error {
	pointer := c.Sum + c.Each
	switch {
	case c.Tool == "":
		return errors.New(`it must name its "tool"`)
	case (c.Calls != nil) == (pointer != "") || c.Sum != "" && c.Each != "":
		return errors.New(`it must have exactly one of "calls", "sum" and "each"`)
	case c.Calls != nil && (*c.Calls < 0 || c.Max != ""):
		return errors.New(`"calls" must not be negative, and takes no "max"`)
	case c.Calls == nil && (pointer[0] != '/' || len(pointer) > 1024):
		return errors.New(`"sum" or "each" must be a JSON pointer into the arguments, such as "/cents"`)
	case c.Calls == nil && !amountPattern.MatchString(string(c.Max)):
		return errors.New(`it needs a "max" that is a number, and not negative`)
	case c.WithinMS < 0 || c.WithinMS > 1<<42 || c.WithinMS > 0 && c.Each != "":
		return errors.New(`"within" must be a positive time, and does not go with "each"`)
	case c.Over != "" && c.Over != events.OverApprove:
		return fmt.Errorf(`"over" must be %q or left out`, events.OverApprove)
	}
	return nil
}
