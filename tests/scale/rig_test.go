package scale

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// process is a running "fabric node".
type process struct{ url, http string }

var readyLine = regexp.MustCompile(`is ready.* http=(\S+)(?:.* url=(\S+))?`)

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "fabric")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/fabric").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func startNode(b *testing.B, binary string, flags ...string) process {
	if !slices.Contains(flags, "--server") {
		flags = append(flags, "--data", b.TempDir(), "--listen", "127.0.0.1:0")
	}
	cmd := exec.Command(binary, append([]string{"node", "--stop-with-stdin", "--http", "127.0.0.1:0"}, flags...)...)
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	must(b, cmd.Start())
	b.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if found := readyLine.FindStringSubmatch(lines.Text()); found != nil {
			go func() {
				for lines.Scan() {
					if !strings.Contains(lines.Text(), "level=INFO") {
						fmt.Fprintln(os.Stderr, lines.Text())
					}
				}
			}()
			return process{found[2], found[1]}
		}
	}
	b.Fatal("the node exited before it was ready")
	return process{}
}

func (p process) residentMiB(b *testing.B) float64 {
	return p.gauge(b, "process_resident_memory_bytes") / (1 << 20)
}

func (p process) gauge(b *testing.B, name string) float64 {
	response, err := http.Get(p.http + "/metrics")
	must(b, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	must(b, err)
	return families[name].GetMetric()[0].GetGauge().GetValue()
}

type number struct {
	I int `json:"i"`
}

// newHost serves echo, text, which gives that many bytes, and refund, which needs
// approval and gives the time at which it started.
func newHost(b *testing.B, url string, moreTools int) *host.Host {
	echo := func(_ context.Context, in number) (number, error) { return in, nil }
	tools := []host.Tool{
		host.Func("echo", "", echo, host.Repeatable()),
		host.Func("text", "", func(_ context.Context, in number) (string, error) { return strings.Repeat("x", in.I), nil }, host.Repeatable()),
		host.Func("refund", "", func(context.Context, struct{}) (string, error) { return time.Now().Format(time.RFC3339Nano), nil }, host.NeedsApproval()),
	}
	for i := range moreTools {
		tools = append(tools, host.Func(fmt.Sprint("tool", i), "Gives back the number that it is given.", echo))
	}
	return hostWith(b, url, host.Config{Tools: tools})
}

func hostWith(b *testing.B, url string, config host.Config) *host.Host {
	conn, err := nats.Connect(url)
	must(b, err)
	b.Cleanup(conn.Close)
	h, err := host.New(conn, config)
	must(b, err)
	b.Cleanup(func() { _ = h.Close() })
	return h
}

func sequence(calls int) string {
	return fmt.Sprintf("for (let i: number = 0; i < %d; i++) await tools.echo({ i });\n", calls)
}

func run(ctx context.Context, h *host.Host, code string, want events.Status) (host.Result, error) {
	result := h.Run(ctx, host.Program{Code: code}, host.ReturnWhenWaiting())
	if result.Status != want {
		return result, fmt.Errorf("a run ended as %s, not %s: %s", result.Status, want, result.Text)
	}
	return result, nil
}

func runMany(b *testing.B, h *host.Host, count int, code string, want events.Status) {
	clients, ctx := errgroup.WithContext(b.Context())
	clients.SetLimit(64)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		clients.Go(func() error { _, err := run(ctx, h, code, want); return err })
	}
	must(b, clients.Wait())
}

// samples are durations in milliseconds.
type samples []float64

func (s *samples) add(d time.Duration) { *s = append(*s, float64(d.Microseconds())/1000) }

func (s samples) quantile(q float64) float64 {
	slices.Sort(s)
	return s[int(q*float64(len(s)-1)+0.5)]
}

func latencies(b *testing.B, h *host.Host, count int, code string) (took samples) {
	for range count {
		began := time.Now()
		_, err := run(b.Context(), h, code, events.StatusOK)
		must(b, err)
		took.add(time.Since(began))
	}
	return took
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
