package protocol_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
)

// fleet gives a host's requests their scripted replies, and keeps them for "asked".
type fleet struct {
	mu      sync.Mutex
	replies map[string][]json.RawMessage
	asked   map[string][]fields
}

func (f *fleet) script(replies map[string][]json.RawMessage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.Copy(f.replies, replies)
}

func (f *fleet) serve(msg *nats.Msg) {
	f.mu.Lock()
	defer f.mu.Unlock()
	op := strings.Split(msg.Subject, ".")[3]
	var request fields
	if json.Unmarshal(msg.Data, &request) != nil {
		return
	}
	f.asked[op] = append(f.asked[op], request)
	if replies := f.replies[op]; len(replies) > 0 {
		_ = msg.Respond(replies[0]) // The host asks again.
		f.replies[op] = replies[min(1, len(replies)-1):]
	}
}

// take drops requests up to the first that fits, and reports whether there was one.
func (f *fleet) take(op string, want fields) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, request := range f.asked[op] {
		if fits(request, want) {
			f.asked[op] = f.asked[op][i+1:]
			return true
		}
	}
	return false
}

func fits(request, want fields) bool {
	for name, data := range want {
		got, expected := valueOf(request[name]), valueOf(data)
		if !reflect.DeepEqual(got, expected) && (expected != "*" || got == nil) {
			return false
		}
	}
	return true
}

// valueOf gives nil for a field that is absent or an empty string.
func valueOf(data json.RawMessage) (value any) {
	if json.Unmarshal(data, &value) != nil || value == "" {
		return nil
	}
	return value
}
