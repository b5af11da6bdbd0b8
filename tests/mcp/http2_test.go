package mcp_test

import (
	"encoding/json"
	"encoding/pem"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestAnEffectWhoseHTTP2StreamIsResetRunsOnceAndMayHaveRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	w := newWorkspace(t)
	server := mcptest.ServeHTTP2(t, func(stream mcptest.Stream) bool {
		var msg mcptest.Message
		if json.Unmarshal(stream.Body, &msg) != nil || msg.ID == nil {
			return stream.Respond("202", "")
		}
		var answer string
		w.fake.Answer(msg, func(line string) { answer = line })
		if msg.Method == "tools/call" {
			return stream.WriteRSTStream(stream.ID, http2.ErrCodeProtocol) == nil
		}
		return stream.Respond("200", answer)
	})
	authority := filepath.Join(w.fake.Dir, "ca.pem")
	w.check(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	w.configure(object{"t": object{"url": server.URL}})

	run := w.fabric("run", "-", "--mcp", w.config, "--json")
	run.Env, run.Stdin = append(run.Env, "SSL_CERT_FILE="+authority), strings.NewReader(`await tools.t_pay({ id: "a" })`)
	output, _ := run.Output()
	w.contains(string(output), `"status":"interrupted"`)
	w.fake.Expect(t, "pay a")
}
