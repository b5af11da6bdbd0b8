package mcpclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// message is a JSON-RPC message, with its parts as the bytes that were sent.
type message struct {
	Version json.RawMessage `json:"jsonrpc,omitempty"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
	// unreadable is set if Error is ours, and stands for an answer that could not be read.
	unreadable bool
	// vague is set if Error came without an ID, and does not prove that the request never started.
	vague bool
}

var rpcVersion = json.RawMessage(`"2.0"`)

// plausible tells a message from a line of a JSON log. Some servers leave out
// "jsonrpc", and then the rest must have the right shape.
func (m *message) plausible() bool {
	if m.Version != nil {
		return m.Method != "" || m.Result != nil || m.Error != nil
	}
	if m.Method != "" {
		return m.Method == "ping" || strings.HasPrefix(m.Method, "notifications/")
	}
	return m.ID != nil && (isObject(m.Result) || isObject(m.Error))
}

// number returns the ID of a response to one of our requests, or 0. Some
// servers echo it as a string or a float.
func (m *message) number() int64 {
	n, _ := strconv.ParseFloat(textOf(m.ID), 64)
	return int64(n)
}

func idOf(number int64) json.RawMessage { return strconv.AppendInt(nil, number, 10) }

func (m *message) isError() bool { return m.Method == "" && !isNull(m.Error) }

func isNull(value json.RawMessage) bool { return value == nil || string(value) == "null" }

func isObject(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("{")) }

// textOf returns a string's text, nothing for null, and any other value as JSON.
func textOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// serverError is a JSON-RPC error.
type serverError struct {
	code       int64
	words      string
	unreadable bool
}

// Unreadable reports whether an error stands for an answer that came, but could not be read.
func Unreadable(err error) bool {
	failure, ok := errors.AsType[*serverError](err)
	return ok && failure.unreadable
}

func (e *serverError) Error() string { return e.words }

func (e *serverError) provesUnread() bool {
	return e.code == jsonrpc.CodeParseError || e.code == jsonrpc.CodeInvalidRequest
}

func newServerError(raw json.RawMessage) *serverError {
	var parts struct{ Code, Message, Data json.RawMessage }
	if json.Unmarshal(raw, &parts) != nil || isNull(parts.Message) && isNull(parts.Data) {
		parts.Message = raw
	}
	e := &serverError{}
	e.code, _ = strconv.ParseInt(textOf(parts.Code), 10, 64)
	e.words = cmp.Or(textOf(parts.Message), fmt.Sprintf("error %d", e.code))
	if data := textOf(parts.Data); data != "" && data != "{}" && !strings.Contains(e.words, data) {
		e.words += ": " + data
	}
	return e
}
