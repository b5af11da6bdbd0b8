package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
)

// member is a key of a JSON object with its value.
type member struct {
	name  string
	value hujson.Value
}

// members returns an object's members in order, and none for any other value.
func members(value hujson.Value) []member {
	object, _ := value.Value.(*hujson.Object)
	var all []member
	for _, m := range cmp.Or(object, &hujson.Object{}).Members {
		all = append(all, member{m.Name.Value.(hujson.Literal).String(), m.Value})
	}
	return all
}

// valuesAt returns what a dotted path leads to. Editors also write a path, or
// a part of it, as one key.
func valuesAt(value hujson.Value, path string) []hujson.Value {
	if path == "" {
		return []hujson.Value{value}
	}
	var found []hujson.Value
	for _, m := range members(value) {
		if rest, ok := strings.CutPrefix(foldKey(path)+".", foldKey(m.name)+"."); ok && m.value.Value.Kind() != 'n' {
			found = append(found, valuesAt(m.value, strings.TrimSuffix(rest, "."))...)
		}
	}
	return found
}

func isObject(value hujson.Value) bool { return value.Value.Kind() == '{' }

// isBlank is true of what forms write for a field that was left empty.
func isBlank(value hujson.Value) bool {
	literal, _ := value.Value.(hujson.Literal)
	return string(literal) == "null" || string(literal) == `""`
}

// textOf returns a string, number or boolean as text.
func textOf(value hujson.Value) string {
	literal, _ := value.Value.(hujson.Literal)
	return literal.String()
}

func isComment(key string) bool {
	return key != "" && strings.ContainsRune("/#$_", rune(key[0])) || foldKey(key) == "comment"
}

// foldKey makes mcpServers, mcp_servers and MCP-Servers one key.
func foldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) { // Pasted text brings invisible characters.
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// field is where a key's value goes, and what to say if it does not fit.
type field struct {
	into any
	want string
}

// decodeFields fills the fields, by folded key, and returns the other keys.
func decodeFields(object []member, fields map[string]field) (unknown []string, err error) {
	seen := map[any]member{}
	for _, m := range object {
		field, known := fields[foldKey(m.name)]
		switch {
		case !known:
			unknown = append(unknown, m.name)
		case isBlank(m.value):
		case seen[field.into].name != "":
			if bytes.Equal(bytes.TrimSpace(seen[field.into].value.Pack()), bytes.TrimSpace(m.value.Pack())) {
				continue
			}
			return nil, fmt.Errorf("it has both %q and %q; remove one", seen[field.into].name, m.name)
		default:
			seen[field.into] = m
			if value, raw := field.into.(*[]member); raw && isObject(m.value) {
				*value = members(m.value)
			} else if raw || json.Unmarshal(m.value.Pack(), field.into) != nil {
				return nil, fmt.Errorf("%q must be %s", m.name, field.want)
			}
		}
	}
	return unknown, nil
}

// scalar is text, which people also write as a bare number or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[':
		return errors.ErrUnsupported
	case 'n':
	default:
		*s = scalar(data)
	}
	return nil
}

// words is a list of strings, or one string.
type words []scalar

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*w = words{""}
		return json.Unmarshal(data, &(*w)[0])
	}
	return json.Unmarshal(data, (*[]scalar)(w))
}

// pairs is an object of strings. It is also written as a list of "NAME=value",
// "Name: value" or {"name": …, "value": …}. A name alone has no value to add.
type pairs map[string]*scalar

func (p *pairs) UnmarshalJSON(data []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*map[string]*scalar)(p))
	}
	*p = pairs{}
	for _, item := range list {
		var pair struct {
			Name, Key string
			Value     *scalar
		}
		if json.Unmarshal(item, &pair.Name) == nil {
			if at := strings.IndexAny(pair.Name, "=:"); at >= 0 {
				pair.Name, pair.Value = pair.Name[:at], new(scalar(pair.Name[at+1:]))
			}
		} else if err := json.Unmarshal(item, &pair); err != nil {
			return err
		}
		name := strings.TrimSpace(cmp.Or(pair.Name, pair.Key))
		if name == "" {
			return errors.ErrUnsupported
		}
		(*p)[name] = pair.Value
	}
	return nil
}
