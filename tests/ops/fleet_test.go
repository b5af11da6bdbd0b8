//go:build unix

package ops_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

type fleet struct {
	*process
	Server string
	Nodes  []struct {
		Name, URL, HTTP string
		PID             int
		Command         []string
	}
}

func startFleet(t *testing.T, data string, nodeArgs ...string) *fleet {
	t.Helper()
	// Whoever has used one fleet has such a variable set when starting the next.
	env := []string{"FABRIC_SERVER=nats://" + silentAddress(t)}
	f := &fleet{process: spawn(t, env, append([]string{"fabric", "fleet", "--data", data, "--port", "0", "--json", "--"}, nodeArgs...)...)}
	t.Cleanup(func() { f.stop(syscall.SIGTERM) })
	must(t, json.Unmarshal([]byte(f.await(`"server"`)), f))
	return f
}

func awaitStatus(t *testing.T, url string, want int) {
	t.Helper()
	eventually(t, url, func() bool {
		status, _ := get(t, url)
		return status == want
	})
}

func TestFleetOutlivesANode(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	f := startFleet(t, data)
	expect(t, 2, "another fleet is running", "fleet", "--data", data, "--port", "0")

	awaitThreeCopies(t, f.Server, "")

	p := anonymousPayer(t, f.Server)
	finish := p.startPayment("r")
	victim := f.Nodes[0]
	must(t, syscall.Kill(victim.PID, syscall.SIGKILL))
	f.await(victim.Name + " has ended (signal: killed)")
	finish()
	p.wantEffects(1)

	spawn(t, nil, append(victim.Command, "--stop-with-stdin")...)
	awaitStatus(t, victim.HTTP+"/readyz", http.StatusOK)
	expect(t, 0, "42", "run", "-", "--server", victim.URL)

	// Nodes do not outlive the command, however it ends.
	f.stop(syscall.SIGKILL)
	for _, n := range f.Nodes[1:] {
		awaitStatus(t, n.HTTP+"/healthz", 0)
	}
}

func TestFleetSaysWhyANodeDidNotStart(t *testing.T) {
	t.Parallel()
	output, code := fabric(t, "", "fleet", "--data", t.TempDir(), "--port", "0", "--", "--durability", "fast")
	if code != 2 || !strings.Contains(output, `did not start: the durability "fast"`) {
		t.Fatalf("exit code %d: %s", code, output)
	}
}
