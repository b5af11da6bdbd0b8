package events_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
)

var (
	header  = events.Event{Header: &events.Header{Format: events.Format}}
	timer   = events.Event{Timer: &events.Timer{ID: 1}}
	outcome = events.Event{Outcome: &events.Outcome{Status: events.StatusOK}}
)

// link encodes each list of events as a commit of one chain.
func link(t testing.TB, commits ...[]events.Event) (journal [][]byte) {
	t.Helper()
	previous := ""
	for i, list := range commits {
		data, err := events.Commit{Number: i + 1, Writer: "a", Previous: previous, Events: list}.Encode()
		if err != nil {
			t.Fatal(err)
		}
		journal, previous = append(journal, data), events.Hash(data)
	}
	return journal
}

func walk(journal [][]byte) (chain events.Chain, err error) {
	for _, data := range journal {
		if _, err := chain.Next(data); err != nil {
			return chain, err
		}
	}
	return chain, nil
}

func TestEncodingIsOneLineThatKeepsValues(t *testing.T) {
	value := `{"z":"<é\u2028&>","a":[1.0,12345678901234567890,"\ud800"]}`
	commit := events.Commit{Number: 2, Writer: "a", ChargedMS: 3, Steps: 1, Previous: "p", Events: []events.Event{
		{At: 7, Result: &events.Result{Call: 1, Value: json.RawMessage(" " + value + "\n")}},
	}}
	want := `{"commit":2,"writer":"a","chargedMs":3,"steps":1,"previous":"p","events":[{"at":7,"result":{"call":1,"value":` + value + `}}]}`
	if got, err := commit.Encode(); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestHashIsSHA256(t *testing.T) {
	if got := events.Hash([]byte("abc")); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("got %s", got)
	}
}

func TestEveryEventsTypeIsItsKey(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[events.Event]()) {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		var event events.Event
		reflect.ValueOf(&event).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); event.Type() != key {
			t.Errorf("%s has the type %q and the key %q", field.Name, event.Type(), key)
		}
	}
}

func TestEnded(t *testing.T) {
	ended := []events.Status{"ok", "error", "interrupted", "refused", "cancelled", "internal"}
	for _, status := range append([]events.Status{"", "running", "waiting", "parked"}, ended...) {
		if status.Ended() != slices.Contains(ended, status) {
			t.Errorf("%q: Ended is %v", status, status.Ended())
		}
	}
}

func TestDigestCoversTheContent(t *testing.T) {
	seen := map[string]bool{}
	for _, content := range []events.Content{
		{}, {Code: "a"}, {Conversation: "a"}, {Settings: events.DefaultSettings()},
		{Payloads: map[string]string{"a": "b"}}, {Payloads: map[string]string{"ab": ""}}, {Scope: map[string]string{"a": "b"}},
	} {
		if seen[content.Digest()] {
			t.Errorf("%+v repeats a digest", content)
		}
		seen[content.Digest()] = true
	}
	if !seen[events.Content{Payloads: map[string]string{}}.Digest()] {
		t.Error("no payloads and an empty set of them differ")
	}
}

func TestChainNamesTheDamagedCommit(t *testing.T) {
	type list = []events.Event
	whole := link(t, list{header}, list{timer}, list{timer}, list{timer, outcome})
	if chain, err := walk(whole); err != nil || chain.Length != 4 || chain.Hash != events.Hash(whole[3]) {
		t.Fatalf("got %+v, %v", chain, err)
	}
	changed := bytes.Replace(whole[1], []byte(`"id":1`), []byte(`"id":2`), 1)
	for name, c := range map[string]struct {
		journal [][]byte
		commit  int
	}{
		"changed":              {[][]byte{whole[0], changed, whole[2]}, 2},
		"dropped":              {[][]byte{whole[0], whole[1], whole[3]}, 3},
		"reordered":            {[][]byte{whole[0], whole[2], whole[1]}, 2},
		"repeated":             {[][]byte{whole[0], whole[1], whole[1]}, 3},
		"cut":                  {[][]byte{whole[0], whole[1][:20]}, 2},
		"beheaded":             {whole[1:], 1},
		"no header":            {link(t, list{timer}), 1},
		"second header":        {link(t, list{header}, list{header}), 2},
		"no events":            {link(t, list{header}, nil), 2},
		"unknown event":        {link(t, list{header}, list{{At: 1}}), 2},
		"event after outcome":  {link(t, list{header, outcome, timer}), 1},
		"commit after outcome": {link(t, list{header, outcome}, list{timer}), 2},
	} {
		_, err := walk(c.journal)
		if damage, ok := errors.AsType[*events.DamageError](err); !ok || damage.Commit != c.commit {
			t.Errorf("%s: got %v, want damage at commit %d", name, err, c.commit)
		}
	}
}

func TestLaterFormatIsNotDamage(t *testing.T) {
	_, err := walk(link(t, []events.Event{{Header: &events.Header{Format: events.Format + 1}}, {At: 1}}))
	if later, ok := errors.AsType[*events.FormatError](err); !ok || later.Format != events.Format+1 {
		t.Errorf("got %v", err)
	}
}

func FuzzChain(f *testing.F) {
	journal := link(f, []events.Event{header}, []events.Event{timer, outcome})
	f.Add(journal[0], journal[1])
	f.Add([]byte(`null`), []byte(`{"commit":1,"events":[null]}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var chain events.Chain
		for _, data := range [][]byte{first, second} {
			before := chain
			_, err := chain.Next(data)
			if err != nil && chain != before || err == nil && (chain.Length != before.Length+1 || chain.Hash != events.Hash(data)) {
				t.Errorf("the chain went from %+v to %+v, with the error %v", before, chain, err)
			}
		}
	})
}
