//go:build unix

package ops_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

func addTenant(t *testing.T, dir tenants.Directory, name string) {
	t.Helper()
	expect(t, 0, dir.Key(name, tenants.Approver), "tenant", "add", name, "--tenants-dir", string(dir))
}

func TestTenantsOnAFleet(t *testing.T) {
	t.Parallel()
	dir := tenants.Directory(t.TempDir())
	addTenant(t, dir, "acme")
	f := startFleet(t, t.TempDir(), "--tenants", dir.ConfigFile())
	as := func(tenant, keyOf string, role tenants.Role, args ...string) []string {
		return append(args, "--server", f.Server, "--tenant", tenant, "--nkey", dir.Key(keyOf, role))
	}
	admitted := func(key string, want bool) {
		for _, n := range f.Nodes {
			eventually(t, n.Name+" to load the tenants", func() bool {
				conn, err := broker.Dial(n.URL, broker.DialOptions{Credentials: broker.Credentials{File: key}})
				conn.Close()
				return want && err == nil || !want && errors.Is(err, nats.ErrAuthorization)
			})
		}
	}
	acme := newPayer(t, f.Server, "acme", broker.Credentials{File: dir.Key("acme", tenants.Host)})
	finish := acme.startPayment("pay")
	acme.requestRefund()

	addTenant(t, dir, "bolt")
	expect(t, 0, "acme\nbolt", "tenant", "list", "--tenants-dir", string(dir))
	admitted(dir.Key("bolt", tenants.Admin), true)

	// In its own name bolt finds none of acme's runs, and in acme's it is turned away.
	for _, command := range [][]string{{"cancel", "pay"}, {"approve", "refund"}, {"show", "pay"}, {"export", "pay"}} {
		expect(t, 1, "no such run", as("bolt", "bolt", tenants.Admin, command...)...)
	}
	var refusals sync.WaitGroup // Each takes as long as a request's first try.
	for _, command := range [][]string{{"cancel", "pay"}, {"approve", "refund"}, {"show", "pay"}, {"purge", "pay"}, {"runs"}, {"run", "-"}} {
		refusals.Go(func() {
			if output, code := fabric(t, "1", as("acme", "bolt", tenants.Admin, command...)...); code == 0 || !strings.Contains(output, "permissions violation") {
				t.Errorf("%v in acme's name: exit code %d: %s", command, code, output)
			}
		})
	}
	refusals.Wait()
	expect(t, 0, "42", as("bolt", "bolt", tenants.Host, "run", "-", "--id", "pay")...)

	if _, err := acme.Approve(t.Context(), "refund", host.Decision{Calls: []int{1}, By: "the model"}); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("a host's approval: %v", err)
	}
	expect(t, 0, "refund", as("acme", "acme", tenants.Approver, "runs")...)
	expect(t, 0, "tools.refund", as("acme", "acme", tenants.Approver, "show", "refund")...)
	expect(t, 0, "", as("acme", "acme", tenants.Approver, "approve", "refund")...)
	acme.finishRefund()

	seed, err := os.ReadFile(dir.Key("bolt", tenants.Host))
	must(t, err)
	expect(t, 0, "Removed bolt", "tenant", "revoke", "bolt", "--tenants-dir", string(dir))
	admitted(writeFile(t, string(seed)), false)

	finish()
	acme.wantEffects(2)
	large := host.Program{Code: "return π.text.length", Payloads: map[string]string{"text": strings.Repeat("x", 2<<20)}}
	wantResult(t, acme.run(large), events.StatusOK, "2097152")
	expect(t, 0, "", as("acme", "acme", tenants.Admin, "purge", "pay")...)
}

// The server is set up as the manual says, and nothing of Fabric's configures it.
func TestTenantsOnAStockServer(t *testing.T) {
	t.Parallel()
	dir := tenants.Directory(t.TempDir())
	addTenant(t, dir, "acme")
	config := filepath.Join(string(dir), "nats.conf")
	const settings = "host: 127.0.0.1\nport: -1\njetstream { store_dir: %q, sync_interval: always }\nping_interval: 5s\ninclude tenants.conf\n"
	must(t, os.WriteFile(config, fmt.Appendf(nil, settings, t.TempDir()), 0o600))
	options, err := server.ProcessConfigFile(config)
	must(t, err)
	options.NoSigs = true
	stock, err := server.NewServer(options)
	must(t, err)
	stock.Start()
	t.Cleanup(func() {
		stock.Shutdown()
		stock.WaitForShutdown()
	})
	url := stock.ClientURL()
	spawnNode(t, nil, "--server", url, "--nkey", dir.NodeKey(), "--shards", "2").is("ready")
	finish := newPayer(t, url, "acme", broker.Credentials{File: dir.Key("acme", tenants.Host)}).startPayment("pay")

	addTenant(t, dir, "bolt")
	must(t, errors.Join(stock.Reload(), stock.Reload()))
	seed, err := os.ReadFile(dir.Key("bolt", tenants.Host))
	must(t, err)
	run := []string{"run", "-", "--server", url, "--tenant", "bolt", "--nkey", writeFile(t, string(seed))}
	expect(t, 0, "42", run...)

	expect(t, 0, "Removed bolt", "tenant", "revoke", "bolt", "--tenants-dir", string(dir))
	must(t, stock.Reload())
	expect(t, 2, "Authorization Violation", run...)
	finish()
}
