package cli

import (
	"errors"
	"strings"
	"time"
)

// momentFlag is a flag's point in time: an age, or a date that is in UTC unless
// it names a zone.
type momentFlag time.Time

func (m *momentFlag) Type() string { return "time" }

func (m *momentFlag) String() string {
	if time.Time(*m).IsZero() {
		return ""
	}
	return time.Time(*m).Format(time.RFC3339)
}

func (m *momentFlag) Set(text string) error {
	text = strings.TrimSpace(text)
	if age := new(nodeDuration); age.Set(text) == nil {
		*m = momentFlag(time.Now().Add(-time.Duration(*age)))
		return nil
	}
	text = strings.Replace(strings.TrimSuffix(strings.ToUpper(text), " UTC"), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			*m = momentFlag(moment)
			return nil
		}
	}
	return errors.New("it must be an age such as 90m or 7d, or a time such as 2026-03-17, \"2026-03-17 14:30\" or 2026-03-17T14:30:00+01:00")
}
