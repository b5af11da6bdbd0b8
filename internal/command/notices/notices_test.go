package notices

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

func secretOf(letter string) string {
	return secretPrefix + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

func serve(t *testing.T, secrets string, handle http.HandlerFunc) (*Webhook, *httptest.Server) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	webhook, err := NewWebhook(server.URL+"/private", secrets)
	if err != nil {
		t.Fatal(err)
	}
	return webhook, server
}

func TestEachSecretOfAFileVerifies(t *testing.T) {
	webhook, _ := serve(t, "\ufeff"+secretOf("a")+"\r\n\r\n "+secretOf("b")+"\r\n", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for letter, valid := range map[string]bool{"a": true, "b": true, "c": false} {
			verifier, _ := standardwebhooks.NewWebhook(secretOf(letter))
			if err := verifier.Verify(body, r.Header); (err == nil) != valid {
				t.Errorf("with the secret %s: %v", letter, err)
			}
		}
	})
	if _, err := webhook.post(t.Context(), "msg_1", []byte(`{"é":"%s"}`)); err != nil {
		t.Fatal(err)
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, bad := range [][2]string{
		{"https://example.com", "whsec_private!"}, {"https://example.com", "whsec_privateA"}, {"https://example.com", "\n"},
		{"example.com/private", secretOf("a")}, {"https://example.com:private", secretOf("a")},
	} {
		if _, err := NewWebhook(bad[0], bad[1]); err == nil || strings.Contains(err.Error(), "private") {
			t.Errorf("%q: %v", bad, err)
		}
	}
	webhook, server := serve(t, secretOf("a"), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if _, err := webhook.post(t.Context(), "msg_1", nil); err == nil || strings.Contains(err.Error(), server.URL) {
		t.Errorf("got %v", err)
	}
}

func TestARedirectIsAFailureAndRetryAfterIsRead(t *testing.T) {
	webhook, _ := serve(t, secretOf("a"), func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/private" {
			w.Header().Set("Retry-After", "7")
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	})
	if wait, err := webhook.post(t.Context(), "msg_1", nil); err == nil || wait != 7*time.Second {
		t.Errorf("got %v, %v", wait, err)
	}
}

func TestARefusedNoticeBacksOffAndHoldsUpNoOther(t *testing.T) {
	o := newOutbox(nil)
	refused, fresh := &notice{topic: topic{inDoubt, "a"}, calls: []int{1, 2}}, &notice{topic: topic{inDoubt, "b"}}
	o.add(refused)
	for range 100 {
		o.failed(refused)
	}
	if due, next := o.due(time.Now()); len(due) > 0 || time.Until(next) < lastRetry/3 || refused.due.After(time.Now().Add(lastRetry)) {
		t.Errorf("%d are due, and the next at %v", len(due), next)
	}
	refused.due = time.Time{}
	o.add(fresh)
	if due, _ := o.due(time.Now()); len(due) != 2 || due[0] != fresh {
		t.Errorf("got %v", due)
	}

	o.delivered(refused)
	if !o.covers(refused.topic, []int{2}) || o.covers(refused.topic, []int{2, 3}) {
		t.Error("only a new call is worth another notice")
	}
	o.keepOnly(inDoubt, nil)
	if o.owes(fresh) || len(o.changes()[inDoubt]) > 0 {
		t.Error("runs that need nobody are remembered")
	}
}

func TestANoticeStaysSmall(t *testing.T) {
	calls := make([]events.Pending, 1000)
	for i := range calls {
		calls[i].Args = json.RawMessage(`"` + strings.Repeat("x", 1000*i) + `"`)
	}
	var got payload
	body := Config{Page: &url.URL{}, Arguments: true}.body(needsDecision, journal.Summary{}, calls)
	if err := json.Unmarshal(body, &got); err != nil || got.Data.Count != 1000 || len(body) > 20_000 || got.Data.Calls[4].Args == nil || !got.Data.Calls[5].TooLarge {
		t.Errorf("got %d bytes: %.300s", len(body), body)
	}
}

func TestOnlyItsOwnStateFileIsRead(t *testing.T) {
	file := stateFile(filepath.Join(t.TempDir(), "state"))
	for content, valid := range map[string]bool{
		"": true, "\ufeff{\"delivered\": {}}\r\n": true, `{"mcpServers": {}}`: false, secretOf("a"): false,
	} {
		if err := os.WriteFile(string(file), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := file.load(); (err == nil) != valid {
			t.Errorf("%q: %v", content, err)
		}
	}
}
