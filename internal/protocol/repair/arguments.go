package repair

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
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

// values is the set of the plain values in a call's arguments, as sorted checksums.
// Their keys and types are left out, since those are what a correction mends.
type values []uint32

func valuesOf(call events.Call) (all values) {
	var add func(value any)
	add = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				add(value[key])
			}
		case []any:
			for _, element := range value {
				add(element)
			}
		default:
			sum := sha256.Sum256(fmt.Append(nil, value))
			all = append(all, binary.BigEndian.Uint32(sum[:]))
		}
	}
	add(decode(call.Args))
	slices.Sort(all)
	return slices.Compact(all)
}

func (v values) shared(other values) (count int) {
	for _, value := range v {
		if _, found := slices.BinarySearch(other, value); found {
			count++
		}
	}
	return count
}

// alike reports whether two calls seem to be about the same thing: the smaller has at
// least half of its values in common with the other.
func (v values) alike(other values) bool {
	return len(v)+len(other) == 0 || 2*v.shared(other) >= max(min(len(v), len(other)), 1)
}
