package kernel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// briefKeys is the most keys of one object that a message shows.
	briefKeys = 24
	// minValueChars leaves room for an ID or an amount, however many keys there are.
	minValueChars = 24
	briefDepth    = 3
)

// SpellCall returns a call as a message shows it. Two calls that differ never read alike.
func SpellCall(call events.Call) string {
	return call.Name + "(" + string(brief(call.Args, longArguments, briefDepth)) + ")"
}

// brief shortens JSON to about width characters. An object keeps its keys, and a
// value that is cut becomes a string that ends in a few digits of its hash.
func brief(value json.RawMessage, width, depth int) json.RawMessage {
	if len(value) <= width || len(value) <= width*utf8.UTFMax && utf8.RuneCount(value) <= width {
		return value
	}
	keys, values := members(value)
	if len(keys) == 0 || depth == 0 {
		start := strings.TrimPrefix(string(value[:min(len(value), width*utf8.UTFMax)]), `"`)
		return plainjson.MustMarshal(head(start, max(width-10, minValueChars/2)) + mark(value))
	}
	shown := min(len(keys), briefKeys)
	// What the short values leave goes to the long ones.
	room, long := width, shown
	for _, member := range values[:shown] {
		if len(member) <= width/shown {
			room, long = room-len(member), long-1
		}
	}
	var parts [][]byte
	for i, key := range keys[:shown] {
		parts = append(parts, fmt.Appendf(nil, "%s:%s", brief(plainjson.MustMarshal(key), 2*minValueChars, 0), brief(values[i], max(room/max(long, 1), minValueChars), depth-1)))
	}
	if shown < len(keys) {
		parts = append(parts, fmt.Appendf(nil, `"…":"%d more%s"`, len(keys)-shown, mark(value)))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(",")))
}

func mark(value []byte) string { return "…#" + events.Hash(value)[:6] }

// members returns an object's keys and values in order, and nothing for other JSON.
func members(object json.RawMessage) (keys []string, values []json.RawMessage) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if object[0] != '{' {
		return nil, nil
	}
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		key, _ := decoder.Token()
		if err = decoder.Decode(&value); err == nil {
			keys, values = append(keys, fmt.Sprint(key)), append(values, value)
		}
	}
	return keys, values
}
