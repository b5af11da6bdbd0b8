package repair

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

func decode(args json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // The kernel takes only JSON.
	return value
}

// tool keeps a tool apart from an action of the same name.
func tool(call events.Call) string { return fmt.Sprint(call.Action, " ", call.Name) }

// digest is the same for calls that differ only in the order of their keys.
func digest(call events.Call) string {
	return events.Hash(plainjson.MustMarshal([]any{tool(call), decode(call.Args)}))[:32]
}

// fields lists each value in a call's arguments with its path. Types are left out,
// since mending one is the commonest correction.
func fields(call events.Call) map[string]bool {
	all := map[string]bool{}
	var add func(path string, value any)
	add = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(shortPath(path, key), value[key])
			}
		case []any:
			for i, element := range value {
				add(shortPath(path, fmt.Sprint(i)), element)
			}
		default:
			all[fmt.Sprint(path, value)] = true
		}
	}
	add("", decode(call.Args))
	return all
}

// shortPath has a fixed length, however deep the value.
func shortPath(parent, key string) string { return events.Hash([]byte(parent + key))[:16] }

// shared counts the fields that a call has in common with another.
func shared(with map[string]bool, call events.Call) (count int) {
	for _, field := range slices.Sorted(maps.Keys(fields(call))) {
		if with[field] {
			count++
		}
	}
	return count
}
