//go:build unix

package ops_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/cli"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

func TestNodeServesRunsAndRoutes(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	n := startNode(t, data, "--log-level", "debug", "--config", writeFile(t, "ceiling-timeout: 2m\ntoken: the-secret\n"))
	expect(t, 0, "42", "run", "-", "--server", n.URL, "--token", "the-secret", "--payload", "card=the-secret")
	expect(t, 0, "42", "run", "-", "--data", data) // A command joins the directory's node.
	expect(t, 2, "Authorization Violation", "run", "-", "--server", n.URL)
	expect(t, 1, "timeoutMs", "run", "-", "--server", n.URL, "--token", "the-secret", "--timeout", "3m")

	for _, route := range []string{"/healthz", "/readyz"} {
		if status, body := get(t, n.HTTP+route); status != http.StatusOK {
			t.Errorf("%s: %d %s", route, status, body)
		}
	}
	_, metrics := get(t, n.HTTP+"/metrics")
	manual, err := os.ReadFile("../../docs/operations.md")
	must(t, err)
	for _, name := range regexp.MustCompile(`(?m)^# TYPE (fabric_\w+)`).FindAllStringSubmatch(metrics, -1) {
		if !strings.Contains(string(manual), "`"+name[1]+"`") {
			t.Errorf("the manual lacks the metric %s", name[1])
		}
	}
	if !strings.Contains(metrics, "fabric_nats_connected 1\n") || !strings.Contains(metrics, `fabric_requests_refused_total{code="full"} 0`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	if code := n.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
	if shown := metrics + n.text(); strings.Contains(shown, "the-secret") || strings.Contains(shown, "6 * 7") {
		t.Error("the log or the metrics hold a secret or a program")
	}
}

func TestCommandsLeaveALongRetentionAlone(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	n := startNode(t, data, "--retention", "365d", "--token", "t")
	expect(t, 2, "--server "+n.URL, "run", "-", "--data", data)
	n.stop(syscall.SIGTERM)
	expect(t, 2, "start that node", "run", "-", "--data", data)
}

func TestACommandKeepsTheSettingsOfTheDirectorysNode(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	n := startNode(t, data, "--name", "resident", "--ceiling-timeout", "2m")
	for range 6 { // A node of the command's own would take every other one.
		expect(t, 1, "ceiling", "run", "-", "--data", data, "--timeout", "3m")
	}

	program := writeFile(t, "await new Promise(done => setTimeout(done, 2000)); return 6 * 7")
	run := spawn(t, nil, "fabric", "run", program, "--data", data, "--id", "slow", "--timeout", "2m")
	eventually(t, "the run to start", func() bool {
		journal, _ := fabric(t, "", "show", "slow", "--json", "--server", n.URL)
		return strings.Contains(journal, "resident") || run.hasEnded()
	})
	n.stop(syscall.SIGTERM) // The command finishes the run itself.
	run.await("42")
}

func TestNodeRefusesBadSetUp(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"without authentication":  {"--listen", "0.0.0.0:0"},
		"cannot be used together": {"--server", "nats://" + silentAddress(t)},
		"no such setting":         {"--config", writeFile(t, "lisen: x")},
		"--wasm":                  {"--wasm", writeFile(t, "no wasm")},
		"must be at least":        {"--lease", "1ms"},
		"text or json":            {"--log-format", "xml"},
		"no such file":            {"--tenants", "missing.conf"},
	} {
		expect(t, 2, want, append([]string{"node", "--data", t.TempDir(), "--listen", anyPort}, args...)...)
	}
}

func TestNodeWithoutAMajorityIsAliveButNotReady(t *testing.T) {
	t.Parallel()
	routes := freeAddresses(t, 3)
	n := spawnNode(t, nil, "--data", t.TempDir(), "--listen", anyPort, "--cluster", routes[0], "--routes", strings.Join(routes, ",")).is("starting")
	alive, _ := get(t, n.HTTP+"/healthz")
	if ready, why := get(t, n.HTTP+"/readyz"); alive != http.StatusOK || ready != http.StatusServiceUnavailable || !strings.Contains(why, "JetStream") {
		t.Errorf("healthz %d, readyz %d: %s", alive, ready, why)
	}
	if code := n.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
}

func TestSIGTERMHandsRunsOverBeforeTheirLeaseEnds(t *testing.T) {
	t.Parallel()
	address := freeAddresses(t, 1)[0]
	args := []string{"--server", "nats://the-secret@" + address, "--lease", "1h"}
	first := spawnNode(t, nil, args...)
	first.await("waiting for NATS")
	server, err := broker.Start(broker.Options{DataDir: t.TempDir(), Listen: address, Token: "the-secret"})
	must(t, err)
	t.Cleanup(server.Close)
	first.is("ready")
	expect(t, 2, "Authorization Violation", "node", "--server", server.URL())

	p := newPayer(t, server.URL(), "", broker.Credentials{Token: "the-secret"})
	finish := p.startPayment("r")
	spawnNode(t, nil, args...).is("ready")
	if code := first.stop(syscall.SIGTERM); code != 0 || strings.Contains(first.text(), "the-secret") {
		t.Errorf("exit code %d, or a secret in the log", code)
	}
	finish()
	p.wantEffects(1)
}

func TestKilledNodeResumesFromItsDirectory(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"sync", "buffered"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			data, args := t.TempDir(), []string{"--listen", freeAddresses(t, 1)[0], "--durability", mode}
			n := startNode(t, data, args...)
			p := anonymousPayer(t, n.URL)
			finish := p.startPayment("r")
			n.stop(syscall.SIGKILL)
			startNode(t, data, args...)
			finish()
			p.wantEffects(1)
			expect(t, 0, "is verified", "replay", "r", "--server", n.URL)
		})
	}
}

func TestSpansReachACollector(t *testing.T) {
	t.Parallel()
	exports := make(chan string, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- r.URL.Path + " " + r.Header.Get("X-Key") + " " + string(body)
	}))
	defer collector.Close()
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=k", "OTEL_SERVICE_NAME=payments",
		"OTEL_TRACES_EXPORTER=otlp,console", "OTEL_RESOURCE_ATTRIBUTES=team=billing,malformed"}
	n := spawnNode(t, env, "--data", t.TempDir(), "--listen", anyPort).is("ready")
	n.await("console")
	n.await("OTEL_RESOURCE_ATTRIBUTES")
	wantResult(t, anonymousPayer(t, n.URL).run(host.Program{ID: "traced-run", Code: "return 'the-program'"}), events.StatusOK, "")
	n.stop(syscall.SIGTERM) // It sends what is left.

	export := receive(t, exports)
	if !strings.HasPrefix(export, "/v1/traces k ") || !strings.Contains(export, "payments") || !strings.Contains(export, "billing") || !strings.Contains(export, "traced-run") || strings.Contains(export, "the-program") {
		t.Fatalf("got %q", export)
	}
}

// A misspelt variable would be ignored in silence.
func TestContainerFilesSetOnlyRealFlags(t *testing.T) {
	flags := cli.NodeCommand().Flags()
	for _, file := range []string{"Dockerfile", "compose.yaml"} {
		content, err := os.ReadFile("../../deploy/" + file)
		must(t, err)
		for _, variable := range regexp.MustCompile(`FABRIC_(\w+)`).FindAllStringSubmatch(string(content), -1) {
			if flags.Lookup(strings.ReplaceAll(strings.ToLower(variable[1]), "_", "-")) == nil {
				t.Errorf("%s sets %s, which is no flag of a node", file, variable[0])
			}
		}
	}
}
