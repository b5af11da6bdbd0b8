package mcpclient

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

func frameOf(text string, limit int) *frame {
	f := &frame{limit: limit}
	_ = copyLine(f, bufio.NewReaderSize(strings.NewReader(text), 16))
	return f
}

func TestAnOversizedAnswerFailsItsCallWithTheLimitNamed(t *testing.T) {
	result := `{"id":1,"text":"` + strings.Repeat(`\\\"}],\"id\":2,`, 1000) + `"}`
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":7,"result":` + result + "}\n",
		`{"result":` + result + `,"jsonrpc":"2.0","id":7}` + "\r\n",
	} {
		f := frameOf(line, 100)
		response := f.message()
		if response == nil || response.number() != 7 || !strings.Contains(string(response.Error), "16777216") || f.data != nil {
			t.Errorf("got %+v, holding %d bytes", response, len(f.data))
		}
	}
}

func TestNoiseIsNoMessage(t *testing.T) {
	for _, line := range []string{"", "ready", `{"id":7,"level":"info"}`, `{"id":7,"error":"disk"}`, `{"id":7,"method":"GET"}`, `{"id":7,"result":"ok"}`, `[1,`, `{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":NaN}}`, "}}}{"} {
		for _, limit := range []int{1, 1000} {
			if msg := frameOf(line, limit).message(); msg != nil {
				t.Errorf("%q became %+v", line, msg)
			}
		}
	}
}

func TestAStreamKeepsThePositionOfItsLastWholeEvent(t *testing.T) {
	const message = `{"jsonrpc":"2.0","id":1,"result":{}}`
	var at position
	events := newEventReader(strings.NewReader(": hello\nid: 4\nretry: 9\ndata:\n\nevent: message\r\ndata:"+message+"\r\n\r\nid: 5\ndata: {"), &at)
	var got []string
	for event, err := events.next(); err == nil; event, err = events.next() {
		got = append(got, event.name+" "+strings.TrimSpace(string(event.data.data)))
	}
	if want := " |message " + message; strings.Join(got, "|") != want || at != (position{"4", 9 * time.Millisecond}) {
		t.Fatalf("got %q at %v", got, at)
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(`{"result":{"a":["}"]},"jsonrpc":"2.0","id":"x"}`, 10)
	f.Add("id: 1\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"method\":\"ping\"}\n\n", 1000)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		line := frameOf(text, limit)
		line.message()
		if len(line.data) > max(limit, 0) {
			t.Fatalf("it holds %d bytes, over the limit of %d", len(line.data), limit)
		}
		_, _ = newEventReader(strings.NewReader(text), new(position)).next()
	})
}
