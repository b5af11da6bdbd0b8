package tenants_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

// foreign are subjects on which the tenant bolt must have no effect.
var foreign = []string{
	wire.API("acme", wire.OpSubmit), wire.API("acme", wire.OpStatus), wire.API("acme", wire.OpCancel),
	wire.API("acme", wire.OpJournal), wire.API("acme", wire.OpDecide), wire.API("acme", wire.OpPurge),
	wire.API("*", wire.OpSubmit), "fabric.>",
	wire.NodeBox("acme", "n1") + ".answer.h1", wire.NodeBox("acme", wire.AllNodes) + ".goodbye.h1",
	wire.HostBox("acme", "h1") + ".call", wire.Pool("acme", "p"), wire.RunSubject("acme", "r"),
	"fabric_journal.0.acme.r", "fabric_journal.0.bolt.r",
	"$JS.API.STREAM.NAMES", "$JS.API.STREAM.PURGE.FABRIC", "$JS.API.DIRECT.GET.FABRIC", "$KV.fabric.key",
}

// watchedNodes stands in for careless nodes, which answer any reply subject. It
// returns a function that lists what has been published in their account since
// its last call, once all that conn has sent has had its effect.
func watchedNodes(t *testing.T, s *servers, tenant string) func(conn *nats.Conn) []string {
	nodes := s.nodeConn()
	// One subscription keeps the order in which the server delivered.
	published := make(chan string, 10000)
	_, err := nodes.Subscribe(">", func(msg *nats.Msg) {
		if strings.HasPrefix(msg.Subject, "fabric") || strings.HasPrefix(msg.Subject, "$JS.API") || strings.HasPrefix(msg.Subject, "$KV") {
			if msg.Subject != wire.API(tenant, wire.OpCatalog) {
				published <- msg.Subject
			}
			_ = msg.Respond([]byte(`{"id":"r","calls":[1],"approve":true}`))
		}
	})
	must(t, err)
	must(t, nodes.Flush())
	return func(conn *nats.Conn) (subjects []string) {
		// The second round trip follows whatever the nodes' answers caused.
		for range 2 {
			eventually(t, "the nodes", func() bool {
				_, err := conn.Request(wire.API(tenant, wire.OpCatalog), nil, time.Second)
				return err == nil
			})
		}
		for len(published) > 0 {
			subjects = append(subjects, <-published)
		}
		return subjects
	}
}

// dropPermissions leaves the accounts as the only barrier.
func (s *servers) dropPermissions() {
	content, err := os.ReadFile(s.dir.ConfigFile())
	must(s.t, err)
	var config map[string]any
	must(s.t, json.Unmarshal(content, &config))
	for _, account := range config["accounts"].(map[string]any) {
		for _, user := range account.(map[string]any)["users"].([]any) {
			delete(user.(map[string]any), "permissions")
		}
	}
	content, err = json.Marshal(config)
	must(s.t, err)
	must(s.t, os.WriteFile(s.dir.ConfigFile(), []byte(strings.ReplaceAll(string(content), `\u003e`, ">")), 0o600))
	s.reload()
}

func TestTenantReachesNoForeignSubject(t *testing.T) {
	t.Parallel()
	onEachSize(t, func(t *testing.T, s *servers) {
		s.dropPermissions()
		published := watchedNodes(t, s, "bolt")
		bolt := s.dial(1, s.dir.Key("bolt", tenants.Admin))
		published(bolt)

		own := []string{wire.API("bolt", wire.OpStatus), wire.NodeBox("bolt", "n1") + ".part.0"}
		for _, subject := range foreign {
			must(t, bolt.Publish(subject, []byte("{}")))
			must(t, bolt.PublishRequest(subject, "_INBOX.x", []byte("{}")))
			for _, to := range own {
				must(t, bolt.PublishRequest(to, subject, []byte("{}")))
				must(t, bolt.PublishMsg(&nats.Msg{Subject: to, Header: nats.Header{"Nats-Trace-Dest": {subject}}}))
			}
		}
		seen := published(bolt)
		if len(seen) < len(foreign)*len(own) {
			t.Fatalf("the nodes saw only %d of the tenant's own messages", len(seen))
		}
		if leaked := slices.DeleteFunc(seen, func(subject string) bool { return slices.Contains(own, subject) }); len(leaked) > 0 {
			t.Fatalf("reached the nodes' account: %v", leaked)
		}
	})
}

func TestTenantHearsNoForeignMessage(t *testing.T) {
	t.Parallel()
	onEachSize(t, func(t *testing.T, s *servers) {
		s.dropPermissions()
		node := newNode(t, s.nodeConn())
		node.echo(t, "acme", wire.API("acme", wire.OpSubmit), "")
		acme := newHost(t, s.dial(1, s.dir.Key("acme", tenants.Host)), "acme", "h1")
		acme.echo(t, "acme", wire.Pool("acme", "p"), "acme")

		bolt, heard := s.dial(1, s.dir.Key("bolt", tenants.Admin)), make(chan *nats.Msg, 10000)
		_, err := bolt.ChanSubscribe(">", heard)
		must(t, err)
		_, err = bolt.ChanQueueSubscribe(wire.Pool("acme", "p"), "group", heard)
		must(t, err)
		// hear returns once bolt has got a message of its own, and nothing before it.
		hear := func(mark string) {
			eventually(t, "bolt's own message", func() bool {
				must(t, node.conn.Publish(wire.RunSubject("bolt", mark), nil))
				for len(heard) > 0 {
					if subject := (<-heard).Subject; subject == wire.RunSubject("bolt", mark) {
						return true
					} else if !strings.HasPrefix(subject, "fabric.bolt.run.") {
						t.Fatalf("bolt heard %s", subject)
					}
				}
				return false
			})
		}
		hear("first")
		acme.reach(t, "acme", wire.API("acme", wire.OpSubmit))
		for range 20 {
			node.reach(t, "acme", wire.Pool("acme", "p"))
		}
		for _, subject := range foreign {
			must(t, node.conn.Publish(subject, nil))
		}
		hear("last")
	})
}

func TestRolesAreSeparate(t *testing.T) {
	t.Parallel()
	onEachSize(t, func(t *testing.T, s *servers) {
		published := watchedNodes(t, s, "acme")
		answer := wire.NodeBox("acme", "n1") + ".answer.h1"
		api := func(ops ...string) (subjects []string) {
			for _, op := range ops {
				subjects = append(subjects, wire.API("acme", op))
			}
			return subjects
		}
		all := append(api("submit", "attach", "cancel", "status", "runs", "journal", "decide", "purge"), answer)
		for role, want := range map[tenants.Role][]string{
			tenants.Host:     append(api("submit", "attach", "cancel", "status", "runs", "journal"), answer),
			tenants.Approver: api("status", "runs", "journal", "decide"),
			tenants.Admin:    all,
		} {
			conn := s.dial(1, s.dir.Key("acme", role))
			published(conn)
			for _, subject := range all {
				must(t, conn.Publish(subject, nil))
			}
			if got := published(conn); !slices.Equal(got, want) {
				t.Errorf("the %s reached %v, want %v", role, got, want)
			}
		}

		// Nor can a host have a node's answer delivered as a decision.
		host := s.dial(1, s.dir.Key("acme", tenants.Host))
		published(host)
		via := append(api("status"), wire.NodeBox("acme", "n1")+".part.0")
		for _, subject := range via {
			must(t, host.PublishRequest(subject, wire.API("acme", wire.OpDecide), nil))
		}
		must(t, host.PublishMsg(&nats.Msg{Subject: via[0], Header: nats.Header{"Nats-Trace-Dest": {wire.API("acme", wire.OpDecide)}}}))
		if got := published(host); slices.Contains(got, wire.API("acme", wire.OpDecide)) || !slices.Contains(got, via[1]) {
			t.Errorf("the nodes got %v", got)
		}
	})
}

func TestRevokedTenantIsCutOff(t *testing.T) {
	t.Parallel()
	onEachSize(t, func(t *testing.T, s *servers) {
		seed, err := os.ReadFile(s.dir.Key("bolt", tenants.Host))
		must(t, err)
		kept := t.TempDir() + "/host.nk"
		must(t, os.WriteFile(kept, seed, 0o600))
		bolt := s.dial(1, kept, nats.NoReconnect())

		must(t, s.dir.Revoke("bolt"))
		s.reload()
		eventually(t, "the connection to close", bolt.IsClosed)

		must(t, s.dir.Add("bolt"))
		s.reload()
		s.dial(1, s.dir.Key("bolt", tenants.Host))
		for _, credentials := range []broker.Credentials{{File: kept}, {}} {
			if _, err := broker.Dial(s.all[0].URL(), broker.DialOptions{Credentials: credentials}); !errors.Is(err, nats.ErrAuthorization) {
				t.Errorf("with %+v: got %v", credentials, err)
			}
		}
	})
}
