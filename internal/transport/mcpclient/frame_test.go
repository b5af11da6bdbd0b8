package mcpclient

import (
	"bufio"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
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
		response, ok := f.message().(*jsonrpc.Response)
		if !ok || response.ID.Raw() != int64(7) || !strings.Contains(response.Error.Error(), "16777216") || f.data != nil {
			t.Errorf("got %+v, holding %d bytes", response, len(f.data))
		}
	}
}

func TestNoiseIsNoMessage(t *testing.T) {
	for _, line := range []string{"", "ready", `{"id":7,"level":"info"}`, `[1,`, `{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":NaN}}`, "}}}{"} {
		for _, limit := range []int{1, 1000} {
			if msg := frameOf(line, limit).message(); msg != nil {
				t.Errorf("%q became %+v", line, msg)
			}
		}
	}
}

func TestEventsKeepTheFieldsThatResumeAStream(t *testing.T) {
	const message = `{"jsonrpc":"2.0","id":1,"result":{}}`
	lines := bufio.NewReader(strings.NewReader(": hello\nid: 4\nretry: 9\ndata:\n\ndata: junk\n\nevent: message\r\ndata:" + message))
	for _, want := range []string{"id: 4\nretry: 9\n\n", "\n", "event: message\ndata: " + message + "\n\n"} {
		if got, err := nextEvent(lines, nil); string(got) != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	if got, err := nextEvent(lines, nil); err == nil {
		t.Fatalf("got %q after the end", got)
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
		if event, err := nextEvent(bufio.NewReader(strings.NewReader(text)), nil); err == nil && !strings.HasSuffix("\n"+string(event), "\n\n") {
			t.Fatalf("the event %q does not end", event)
		}
	})
}
