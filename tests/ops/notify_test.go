//go:build unix

package ops_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

var webhookSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte("a secret that only this test knows"))

type notice struct {
	id, body string
	Type     string
	Data     struct{ Run, URL string }
}

// receiver checks each notice with the library of Standard Webhooks, and answers with its status.
type receiver struct {
	t       *testing.T
	url     string
	status  atomic.Int32
	notices chan notice
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, notices: make(chan notice, 100)}
	r.status.Store(http.StatusNoContent)
	verifier, err := standardwebhooks.NewWebhook(webhookSecret)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		got := notice{id: request.Header.Get("webhook-id"), body: string(body)}
		if err := verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &got) != nil {
			t.Errorf("got %s, and %v", body, err)
		}
		w.WriteHeader(int(r.status.Load()))
		r.notices <- got
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/private-path"
	return r
}

func (r *receiver) notifier(args ...string) *process {
	env := []string{"FABRIC_WEBHOOK=" + r.url, "FABRIC_WEBHOOK_SECRET=" + webhookSecret}
	return spawn(r.t, env, append([]string{"fabric", "notify", "--ui", "https://fabric.example/ui"}, args...)...)
}

func (r *receiver) want(kind, run string, parts ...string) notice {
	r.t.Helper()
	got := receive(r.t, r.notices)
	if got.Type != kind || got.Data.Run != run {
		r.t.Fatalf("got %s, want %s of %s", got.body, kind, run)
	}
	for _, part := range parts {
		if !strings.Contains(got.body, part) {
			r.t.Errorf("%s lacks %s", got.body, part)
		}
	}
	return got
}

func (p *payer) ask(id, code string) {
	p.t.Helper()
	wantResult(p.t, p.run(host.Program{ID: id, Code: code}, host.ReturnWhenWaiting(), host.LeaveRunning()), events.StatusWaiting, "")
}

func TestNoticesOutlastTheNotifierTheNodeAndNATS(t *testing.T) {
	t.Parallel()
	data, address, state := t.TempDir(), freeAddresses(t, 1)[0], filepath.Join(t.TempDir(), "notices.json")
	n, hook := startNode(t, data, "--listen", address), newReceiver(t)
	p := anonymousPayer(t, n.URL)
	const refund = `await tools.refund({card: "4242-private"})`
	p.ask("before & after", refund)

	// What the webhook refuses comes again with the same ID, also from the next process.
	hook.status.Store(http.StatusServiceUnavailable)
	first := hook.notifier("--server", n.URL, "--state", state)
	refused := hook.want("run.needs_decision", "before & after", `"name":"refund"`)
	if refused.Data.URL != "https://fabric.example/ui/inbox?find=before+%26+after" || strings.Contains(refused.body, "4242-private") {
		t.Errorf("got %s", refused.body)
	}
	retried := hook.want("run.needs_decision", "before & after")
	first.stop(syscall.SIGKILL)
	for len(hook.notices) > 0 {
		<-hook.notices
	}
	hook.status.Store(http.StatusOK)
	second := hook.notifier("--server", n.URL, "--state", state)
	if again := hook.want("run.needs_decision", "before & after"); again.id != refused.id || retried.id != refused.id {
		t.Errorf("the IDs are %s, %s and %s", refused.id, retried.id, again.id)
	}

	n.stop(syscall.SIGKILL)
	n = startNode(t, data, "--listen", address)
	p.ask("later", refund)
	hook.want("run.needs_decision", "later")
	second.await(`run=later`)
	if code := second.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("the exit code is %d", code)
	}

	// This run ends while nobody watches, and what was delivered is not repeated.
	p.startPayment("doubt")
	_, err := p.CancelRuns(t.Context(), host.RunSelection{Tool: "pay"}, "")
	must(t, err)
	third := hook.notifier("--server", n.URL, "--state", state)
	hook.want("run.in_doubt", "doubt", `"calls":[{"call":1,"name":"pay"}]`)
	hook.status.Store(http.StatusGone)
	p.ask("last", refund)
	hook.want("run.needs_decision", "last")
	third.await("410 Gone")

	saved, err := os.ReadFile(state)
	must(t, err)
	for _, private := range []string{webhookSecret[len("whsec_"):], "private"} {
		if text := first.text() + second.text() + third.text() + string(saved); strings.Contains(text, private) {
			t.Errorf("%q is in:\n%s", private, text)
		}
	}
}

func TestAnApproverIsToldOfEachNewCallOnce(t *testing.T) {
	t.Parallel()
	dir := tenants.Directory(t.TempDir())
	addTenant(t, dir, "acme")
	n, hook := startNode(t, t.TempDir(), "--tenants", dir.ConfigFile()), newReceiver(t)
	p := newPayer(t, n.URL, "acme", broker.Credentials{File: dir.Key("acme", tenants.Admin)})
	hook.notifier("--server", n.URL, "--tenant", "acme", "--nkey", dir.Key("acme", tenants.Approver), "--arguments").await("Watching")

	// The call to pay keeps the run from parking.
	p.Submit(t.Context(), host.Program{ID: "run", Code: `const paying = tools.pay(); await tools.refund({cents: 1}); await tools.refund({cents: 2})`})
	first := hook.want("run.needs_decision", "run", `"status":"running"`, `"args":{"cents":1}`)
	_, err := p.Approve(t.Context(), "run", host.Decision{Calls: []int{2}, By: "approver"})
	must(t, err)
	if second := hook.want("run.needs_decision", "run", `"count":1`, `"args":{"cents":2}`); second.id == first.id {
		t.Error("two notices have one ID")
	}
	_, err = p.Cancel(t.Context(), "run", "")
	must(t, err)
	hook.want("run.in_doubt", "run", `"name":"pay"`)
}
