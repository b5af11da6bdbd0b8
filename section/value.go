package section

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// object is a JSON object that remembers the order of its keys. The other JSON
// values are nil, bool, float64, string and []any. A nil *object is empty.
type object struct {
	keys   []string
	values map[string]any
}

func (o *object) get(key string) any {
	value, _ := o.lookUp(key)
	return value
}

func (o *object) has(key string) bool {
	_, ok := o.lookUp(key)
	return ok
}

func (o *object) lookUp(key string) (any, bool) {
	if o == nil {
		return nil, false
	}
	value, ok := o.values[key]
	return value, ok
}

func (o *object) set(key string, value any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if !o.has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) names() []string {
	if o == nil {
		return nil
	}
	return o.keys
}

func (o *object) child(key string) *object {
	child, _ := o.get(key).(*object)
	return child
}

func (o *object) list(key string) ([]any, bool) {
	list, ok := o.get(key).([]any)
	return list, ok
}

// decode reads a schema that is known to be JSON. An absent one gives nil.
func decode(text json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decodeValue(decoder)
}

func decodeValue(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	if number, ok := token.(json.Number); ok {
		// JavaScript sends a number beyond its range as null.
		if value, err := number.Float64(); err == nil {
			return value
		}
		return nil
	}
	switch token {
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			list = append(list, decodeValue(decoder))
		}
		_, _ = decoder.Token()
		return list
	case json.Delim('{'):
		o := &object{}
		for decoder.More() {
			key, _ := decodeValue(decoder).(string)
			o.set(key, decodeValue(decoder))
		}
		_, _ = decoder.Token()
		return o
	}
	return token
}

// stringify is JSON.stringify.
func stringify(value any) string {
	var out strings.Builder
	writeJSON(&out, value)
	return out.String()
}

func writeJSON(out *strings.Builder, value any) {
	switch value := value.(type) {
	case bool:
		out.WriteString(strconv.FormatBool(value))
	case float64:
		out.WriteString(formatNumber(value))
	case string:
		out.WriteString(quote(value))
	case []any:
		out.WriteByte('[')
		for i, item := range value {
			if i > 0 {
				out.WriteByte(',')
			}
			writeJSON(out, item)
		}
		out.WriteByte(']')
	case *object:
		// A JavaScript object lists its integer keys first, in ascending order.
		keys := slices.Clone(value.keys)
		slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(arrayIndex(a), arrayIndex(b)) })
		out.WriteByte('{')
		for i, key := range keys {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(quote(key) + ":")
			writeJSON(out, value.values[key])
		}
		out.WriteByte('}')
	default:
		out.WriteString("null")
	}
}

// arrayIndex returns math.MaxUint32, the first integer that is no index, for any other key.
func arrayIndex(key string) uint64 {
	n, err := strconv.ParseUint(key, 10, 32)
	if err != nil || strconv.FormatUint(n, 10) != key {
		return math.MaxUint32
	}
	return n
}

// formatNumber is String(n). encoding/json follows the same rule, except for negative zero.
func formatNumber(n float64) string {
	if n == 0 {
		return "0"
	}
	text, _ := json.Marshal(n)
	return string(text)
}

func isTrue(value any) bool {
	flag, ok := value.(bool)
	return ok && flag
}

func isFalse(value any) bool {
	flag, ok := value.(bool)
	return ok && !flag
}
