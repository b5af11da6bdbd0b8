// Package plainjson encodes JSON without the standard library's HTML escapes,
// so that raw values keep their bytes and stored text stays readable.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal returns v as one line of JSON.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return out.Bytes()[:out.Len()-1], nil
}

// MustMarshal is Marshal for types whose every value can be encoded.
func MustMarshal(v any) []byte {
	data, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
