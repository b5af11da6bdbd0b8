package messages

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

const (
	tenant   = "acme"
	patience = time.Minute
	// maxBody keeps an input within one NATS message.
	maxBody = 64 << 10
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// startNode returns a connection to a node whose waits are short, and its engine.
func startNode(f *testing.F) (*nats.Conn, *quickjs.Runtime) {
	runtime, err := quickjs.New(quickjs.Config{CacheDir: filepath.Join(os.TempDir(), "fabric-test-cache")})
	must(f, err)
	srv := natstest.Server(f, func(o *server.Options) { o.SyncAlways = false })
	conn := natstest.Connect(f, srv)
	node, err := cluster.Start(f.Context(), cluster.Config{Conn: conn, Runtime: runtime, Shards: 1, ApprovalWait: time.Second})
	must(f, err)
	f.Cleanup(node.Close)
	must(f, conn.Flush())
	return natstest.Connect(f, srv), runtime
}

var subjectToken = regexp.MustCompile(`^[^\s.*>\x00-\x1f\x7f]{1,100}$`)

// FuzzRequest wants an answer to every request, and one that does not tell the
// host to retry. With a size, the request comes as a parcel.
func FuzzRequest(f *testing.F) {
	for _, seed := range [][2]string{
		{wire.OpSubmit, `{"id":"r","code":"return π.a","payloads":{"a":"b"},"scope":{"u":"1"},"conversation":"c","host":{"instance":"h","clock":1,"pool":"p"}}`},
		{wire.OpSubmit, `{"id":"s","code":"1","settings":{"toolName":"t","timeoutMs":1,"memoryLimitBytes":1,"maxLogChars":1,"maxResultChars":1},"host":{"instance":"h"}}`},
		{wire.OpSubmit, `{"id":"t","code":"tools.a()","catalog":{"tools":[{"name":"a","inputSchema":{"$ref":"#"}}]},"trace":{"traceparent":"x"},"host":{"instance":"h"}}`},
		{wire.OpSubmit, `{"id":"u","catalogDigest":"` + events.Hash(nil) + `","host":{"instance":"h"}}`},
		{wire.OpAttach, `{"id":"r","host":{"instance":"g","clock":-1},"again":true}`},
		{wire.OpStatus, `{"id":"r"}`},
		{wire.OpDecide, `{"id":"t","calls":[0,-1,1,1],"approve":true,"by":"ann"}`},
		{wire.OpCancel, `{"id":"t","reason":"\u0000"}`},
		{wire.OpRuns, `{"status":"ok","tool":">","since":"0001-01-01T00:00:01Z","until":"9999-12-31T23:59:59Z","limit":1}`},
		{wire.OpRuns, `{"changes":true,"cursor":"AA"}`},
		{wire.OpJournal, `{"id":"r","from":{"after":18446744073709551615,"offset":1}}`},
		{wire.OpCatalog, `{"digest":"*"}`},
		{wire.OpSection, `{"catalog":{"tools":[{"name":"a","inputSchema":{"$ref":"#"}}]},"tokenBudget":9223372036854775807}`},
		{wire.OpSection, `{"catalog":null,"settings":{"toolName":"` + "`" + `","timeoutMs":1},"policy":{"guard":true,"maxWaitMs":1},"tokenBudget":1}`},
		{wire.OpPurge, `{"id":"s"}`},
		{"unheard-of", `null`},
	} {
		f.Add(tenant, seed[0], []byte(seed[1]), "")
		f.Add(tenant, seed[0], []byte(seed[1]), fmt.Sprint(len(seed[1])))
	}
	f.Add("é", wire.OpStatus, []byte(`{"id":"r"}`), "")
	f.Add(tenant, wire.OpStatus, []byte(`{"id":"r"}`), "-1")
	f.Add(tenant, wire.OpStatus, []byte(`{"id":"r"}`), "11")

	conn, _ := startNode(f)
	var parcel atomic.Pointer[[]byte]
	parts := wire.HostBox(tenant, "sender") + ".part."
	_, err := conn.Subscribe(parts+"*", func(msg *nats.Msg) { _ = msg.Respond(*parcel.Load()) })
	must(f, err)

	f.Fuzz(func(t *testing.T, tenant, op string, body []byte, size string) {
		if !subjectToken.MatchString(tenant) || !subjectToken.MatchString(op) || len(body) > maxBody ||
			size != "" && (len(size) > 4 || len(body) == 0 || !subjectToken.MatchString(size)) {
			t.Skip("NATS would not carry it, or its parts would take too long")
		}
		request := &nats.Msg{Subject: wire.API(tenant, op), Data: body}
		if size != "" {
			parcel.Store(&body)
			request.Data, request.Header = nil, nats.Header{"Fabric-Parcel": {parts + events.Hash(body)}, "Fabric-Size": {size}}
		}
		msg, err := conn.RequestMsgWithContext(patient(t), request)
		must(t, err)
		if natswire.IsParcel(msg) {
			return
		}
		var reply wire.State
		must(t, json.Unmarshal(msg.Data, &reply))
		if reply.Status == events.StatusInternal || reply.Error != nil && (reply.Error.Code == wire.CodeUnavailable || reply.Error.Message == "") {
			t.Errorf("got %s", msg.Data)
		}
	})
}

// FuzzAnswer has a host reply to a call with anything, and properly if it is
// asked again. The run must come to rest, with a journal that verifies.
func FuzzAnswer(f *testing.F) {
	for _, answer := range []string{
		`"fate":"done","value":{"a":[1e400,"\ud800"]}`,
		`"fate":"done","error":"","value":1`,
		`"fate":"done","value":"x","images":[{"placeholder":"","mimeType":"","data":"AA=="},{"placeholder":"x"}]`,
		"\"fate\":\"done\",\"value\": [\n\"\xff\"]",
		`"fate":"not-started"`,
		`"fate":"needs-approval","reason":"\u001b"`,
		`"fate":"running"`,
		`"fate":"unserved"`,
		`"fate":"unknown"`,
		`"fate":"other"`,
	} {
		f.Add([]byte(`{"key":"KEY","attempt":1,`+answer+`}`), []byte(`{"instance":"SELF","clock":1}`), true)
	}
	f.Add([]byte(`{"key":"KEY","attempt":-1,"fate":"not-started"}`), []byte(`{"instance":"*","clock":9223372036854775807,"reconnects":1}`), false)

	conn, runtime := startNode(f)
	source := runsource.Direct(conn)
	f.Fuzz(func(t *testing.T, answer, pong []byte, repeatable bool) {
		if len(answer)+len(pong) > maxBody/16 {
			t.Skip()
		}
		ctx, id := patient(t), rand.Text()
		asked := false
		box, err := conn.Subscribe(wire.HostBox(tenant, id)+".*", func(msg *nats.Msg) {
			if strings.HasSuffix(msg.Subject, wire.KindPing) {
				_ = msg.Respond(fmt.Appendf(nil, `{"instance":%q,"clock":1}`, id))
				return
			}
			var call wire.Call
			_ = json.Unmarshal(msg.Data, &call)
			if !asked {
				asked = true
				_ = conn.Publish(strings.Replace(msg.Reply, "."+wire.KindAnswer+".", "."+wire.KindPong+".", 1), bytes.ReplaceAll(pong, []byte("SELF"), []byte(id)))
				_ = msg.Respond(bytes.ReplaceAll(answer, []byte("KEY"), []byte(call.Key)))
			}
			_ = msg.Respond(fmt.Appendf(nil, `{"key":%q,"attempt":%d,"fate":"done","value":1}`, call.Key, call.Attempt))
		})
		must(t, err)
		defer box.Unsubscribe() //nolint:errcheck // The connection is open.
		states, err := conn.SubscribeSync(wire.RunSubject(tenant, id))
		must(t, err)
		defer states.Unsubscribe() //nolint:errcheck // Likewise.

		must(t, conn.Publish(wire.API(tenant, wire.OpSubmit), fmt.Appendf(nil,
			`{"id":%q,"code":"return tools.pay()","catalog":{"tools":[{"name":"pay","repeatable":%t}]},"host":{"instance":%[1]q,"clock":1}}`, id, repeatable)))
		msg, err := states.NextMsgWithContext(ctx)
		must(t, err)
		var state wire.State
		must(t, json.Unmarshal(msg.Data, &state))
		if state.Status == events.StatusInternal || state.Status == events.StatusRefused {
			t.Fatalf("got %s", msg.Data)
		}
		journal, err := source.Read(ctx, tenant, id)
		must(t, err)
		report, err := journal.Replay(ctx, runtime)
		must(t, err)
		if !report.Verified {
			t.Errorf("the journal does not verify: %+v", report.Problems)
		}
	})
}
