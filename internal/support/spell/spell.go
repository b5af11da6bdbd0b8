// Package spell writes and reads quantities and names as people do.
package spell

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var notIdentifier = regexp.MustCompile(`[^A-Za-z0-9_$]`)

// Identifier gives a tool's name as a program writes it.
func Identifier(name string) string { return notIdentifier.ReplaceAllString(name, "_") }

// Count gives "1 call" or "3 calls".
func Count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration uses the largest unit that gives a whole number.
func Duration(ms int64) string {
	for _, unit := range []struct {
		name string
		ms   int64
	}{{"day", 86_400_000}, {"hour", 3_600_000}, {"minute", 60_000}, {"second", 1000}} {
		if ms%unit.ms == 0 {
			return Count(ms/unit.ms, unit.name)
		}
	}
	return fmt.Sprintf("%d ms", ms)
}

// ParseDuration reads what time.ParseDuration does, and whole days, from 1ms up.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		duration = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || duration < time.Millisecond {
		return 0, errors.New("it must be a duration of at least 1ms, such as 500ms, 10m or 30d")
	}
	return duration, nil
}
