package broker

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
)

const anyPort = "127.0.0.1:0"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, content string) string {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func start(t testing.TB, options Options) *Server {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	s, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func openJetStream(t testing.TB, s *Server) jetstream.JetStream {
	conn := must(s.Connect())
	t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

func store(t testing.TB, s *Server, text string) {
	js := openJetStream(t, s)
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "s"}))
	must(js.Publish(t.Context(), "s", []byte(text)))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestCommitsAreSyncedUnlessAskedOtherwise(t *testing.T) {
	lazy := writeFile(t, "jetstream { sync_interval: 2m }")
	for _, options := range []Options{{}, {Durability: DurabilitySync}, {ConfigFile: lazy, Listen: anyPort}} {
		if !start(t, options).nats.Load().JetStreamConfig().SyncAlways {
			t.Errorf("%+v does not sync each commit", options)
		}
	}
	if config := start(t, Options{Durability: DurabilityBuffered}).nats.Load().JetStreamConfig(); config.SyncAlways || config.SyncInterval != time.Second {
		t.Errorf("buffered gives %+v", config)
	}
}

func TestWithoutAnAddressNothingListens(t *testing.T) {
	s := start(t, Options{})
	store(t, s, "x")
	if s.URL() != "" {
		t.Fatalf("it listens on %s", s.URL())
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	taken := must(net.Listen("tcp", anyPort))
	defer taken.Close()
	users := writeFile(t, "authorization { users: [{user: a, password: b}] }")
	for want, options := range map[string]Options{
		`listen address "4222" must be HOST:PORT`: {Listen: "4222"},
		`"127.0.0.1:99999" must be`:               {Listen: "127.0.0.1:99999"},
		"Error listening on port":                 {Listen: taken.Addr().String()},
		"Error listening on router port":          {Listen: anyPort, Name: "a", ClusterListen: taken.Addr().String(), Routes: []string{taken.Addr().String()}},
		`durability "fast"`:                       {Durability: "fast"},
		"needs a cluster address":                 {Routes: []string{taken.Addr().String()}},
		"needs routes":                            {ClusterListen: anyPort},
		"needs a name":                            {Listen: anyPort, ClusterListen: anyPort, Routes: []string{taken.Addr().String()}},
		"no scheme or password":                   {Routes: []string{"nats://a:b@" + taken.Addr().String()}},
		"read the NATS configuration":             {ConfigFile: writeFile(t, "no_such_setting: 1")},
		"remove store_dir":                        {Listen: anyPort, ConfigFile: writeFile(t, "jetstream { store_dir: elsewhere }")},
		"remove the token":                        {Listen: anyPort, Token: "t", ConfigFile: users},
		"no account FABRIC":                       {Listen: anyPort, ConfigFile: writeFile(t, "accounts { A { users: [{user: a, password: b}] } }")},
	} {
		options.DataDir = t.TempDir()
		_, err := Start(options)
		wantError(t, err, want)
	}
}

// The settings are only computed, so nothing here listens.
func TestOpenListenersAreRefused(t *testing.T) {
	const (
		local = "listen: 127.0.0.1:4222\n"
		user  = "authorization { users: [{user: a, password: b}] }\n"
	)
	routes := []string{"127.0.0.1:6222"}
	for _, test := range []struct {
		options Options
		config  string
		refused string
	}{
		{Options{Listen: ":4222"}, "", "clients on every interface"},
		{Options{Listen: "0.0.0.0:4222"}, "", "clients on 0.0.0.0"},
		{Options{Listen: "[::]:4222"}, "", "clients on ::"},
		{Options{Listen: "localhost.example:4222"}, "", "clients"},
		{Options{Listen: "[::1]:4222"}, "", ""},
		{Options{Listen: "localhost:4222"}, "", ""},
		{Options{Listen: ":4222", Token: "t"}, "", ""},
		{Options{}, "max_payload: 1MB", ""},
		{Options{}, "port: 4222", "clients"},
		{Options{}, "port: 4222\n" + user, ""},
		{Options{}, "port: 4222\nno_auth_user: a\n" + user, "clients"},
		{Options{}, "port: 4222\nsystem_account: S\naccounts { S { users: [{user: a, password: b}] } }", "clients"},
		{Options{Listen: anyPort, Token: "t", ClusterListen: ":6222", Routes: routes}, "", "routes"},
		{Options{Listen: anyPort, ClusterListen: ":6222", Routes: routes, ClusterSecret: "s"}, "", ""},
		{Options{}, local + "websocket { port: 8080, no_tls: true }", "WebSocket"},
		{Options{}, local + "websocket { listen: 127.0.0.1:8080, no_tls: true }", ""},
		{Options{}, local + user + "websocket { port: 8080, no_tls: true }", ""},
		{Options{}, local + user + "websocket { port: 8080, no_tls: true, no_auth_user: a }", "WebSocket"},
		{Options{}, local + "leafnodes { port: 7422 }", "leaf nodes"},
		{Options{}, local + "mqtt { port: 1883 }", "MQTT"},
		{Options{}, local + "gateway { name: g, port: 7222 }", "gateways"},
		{Options{Token: "t"}, "port: 4222\nhttp_port: 8222", "monitoring"},
		{Options{Token: "t"}, "port: 4222\nhttp: 127.0.0.1:8222", ""},
	} {
		test.options.DataDir, test.options.Name = t.TempDir(), "a"
		if test.config != "" {
			test.options.ConfigFile = writeFile(t, test.config)
		}
		_, _, err := (&Server{options: test.options, self: must(nkeys.CreateUser())}).settings()
		if refusal := err != nil && strings.HasPrefix(err.Error(), "refusing to listen for"); test.refused == "" && err != nil ||
			test.refused != "" && (!refusal || !strings.Contains(err.Error(), test.refused)) {
			t.Errorf("%+v with %q: got %v, want a refusal of %q", test.options, test.config, err, test.refused)
		}
	}
}

func TestConfigFileAsAnEditorSavesIt(t *testing.T) {
	s := start(t, Options{Listen: anyPort, ConfigFile: writeFile(t, "\ufeffauthorization {\r\n  token: \"t\"\r\n}\r\n\r\n")})
	must(Dial(s.URL(), DialOptions{Credentials: Credentials{Token: "t"}})).Close()
	if _, err := Dial(s.URL(), DialOptions{}); !errors.Is(err, nats.ErrAuthorization) {
		t.Fatalf("without the token: %v", err)
	}
}

func TestReloadChangesUsersAndKeepsTheNode(t *testing.T) {
	accounts := func(password string) string {
		return "accounts { FABRIC { jetstream: {max_file: 5MB}, users: [{user: a, password: " + password + "}] } }"
	}
	file := writeFile(t, accounts("old"))
	s := start(t, Options{Listen: anyPort, ConfigFile: file})
	js := openJetStream(t, s)
	login := func(password string) error {
		conn, err := Dial(s.URL(), DialOptions{}, nats.UserInfo("a", password))
		conn.Close()
		return err
	}
	for _, change := range []struct{ content, failure string }{{accounts("new"), ""}, {"accounts {", "read the NATS configuration"}} {
		if err := os.WriteFile(file, []byte(change.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := s.Reload(); change.failure != "" {
			wantError(t, err, change.failure)
		} else if err != nil {
			t.Fatal(err)
		}
		if login("old") == nil || login("new") != nil {
			t.Fatalf("after %q, the old password gives %v and the new %v", change.content, login("old"), login("new"))
		}
		if limit := must(js.AccountInfo(t.Context())).Limits.MaxStore; limit != 5<<20 {
			t.Fatalf("the configured limit became %d", limit)
		}
	}
	if js.Conn().Stats().Reconnects > 0 {
		t.Fatal("the reload dropped the node")
	}
}

func TestNodesSeeTheRoomOnTheDisk(t *testing.T) {
	s := start(t, Options{Listen: anyPort, ConfigFile: writeFile(t, "max_payload: 1MB")})
	_, size, err := diskSpace(s.options.DataDir)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if limit := must(openJetStream(t, s).AccountInfo(t.Context())).Limits.MaxStore; limit <= 0 || limit >= size {
			t.Fatalf("the limit is %d on a disk of %d bytes", limit, size)
		}
		if err := s.Reload(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEncryptionAtRest(t *testing.T) {
	const secret = "a card number that must not be on disk"
	for config, wantPlain := range map[string]bool{"max_payload: 1MB": true, `jetstream { key: "first" }`: false} {
		s := start(t, Options{Listen: anyPort, ConfigFile: writeFile(t, config)})
		store(t, s, secret)
		s.Close()
		plain := false
		err := filepath.WalkDir(s.options.DataDir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			plain = plain || bytes.Contains(content, []byte(secret))
			return err
		})
		if err != nil || plain != wantPlain {
			t.Errorf("with %s, the text is on disk: %v (%v)", config, plain, err)
		}
	}
}

func TestAStoreThatWouldBeHiddenIsRefused(t *testing.T) {
	accounts := writeFile(t, "accounts { FABRIC { jetstream: enabled, users: [{user: a, password: b}] } }")
	key := writeFile(t, `jetstream { key: "first" }`)
	peer := must(net.Listen("tcp", anyPort))
	defer peer.Close()
	for want, change := range map[string][2]Options{
		"without tenants or accounts": {{}, {ConfigFile: accounts}},
		"with tenants or accounts":    {{ConfigFile: accounts}, {}},
		"by a single server":          {{}, {Name: "a", ClusterListen: anyPort, Routes: []string{peer.Addr().String()}}},
		"with an encryption key":      {{ConfigFile: key}, {}},
		"cannot be read":              {{ConfigFile: key}, {ConfigFile: writeFile(t, `jetstream { key: "second" }`)}},
	} {
		before, after, dir := change[0], change[1], t.TempDir()
		before.DataDir, before.Listen, after.DataDir, after.Listen = dir, anyPort, dir, anyPort
		s := start(t, before)
		store(t, s, "kept")
		s.Close()

		s, err := Start(after)
		if wantError(t, err, want); err == nil {
			s.Close()
		}
		stream := must(openJetStream(t, start(t, before)).Stream(t.Context(), "s"))
		if text := must(stream.GetMsg(t.Context(), 1)).Data; string(text) != "kept" {
			t.Errorf("the store now holds %q", text)
		}
	}
}

func TestTracingNeverReachesTheLog(t *testing.T) {
	log := must(os.Create(writeFile(t, "")))
	defer log.Close()
	s := start(t, Options{
		Listen: anyPort, ConfigFile: writeFile(t, "trace: true\ndebug: true\nauthorization { token: \"the-token\" }"),
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	store(t, s, "the-program")
	s.Close()
	if text := string(must(os.ReadFile(log.Name()))); strings.Contains(text, "the-program") || strings.Contains(text, "the-token") || !strings.Contains(text, "from=nats-server") {
		t.Fatalf("the log is:\n%s", text)
	}
}

func BenchmarkStartAndClose(b *testing.B) {
	options := Options{DataDir: b.TempDir(), Listen: anyPort, Token: "t"}
	for b.Loop() {
		s := must(Start(options))
		conn := must(s.Connect())
		must(must(jetstream.New(conn)).CreateStream(b.Context(), jetstream.StreamConfig{Name: "s"}))
		conn.Close()
		s.Close()
	}
}
