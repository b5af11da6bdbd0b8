package broker

import (
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

func TestDialErrorsHoldNoSecret(t *testing.T) {
	address := strings.TrimPrefix(start(t, Options{Listen: anyPort, Token: "right"}).URL(), "nats://")
	for _, url := range []string{
		"nats://hunter2@" + address,
		"nats://user:hunter2@" + address + ", nats://hunter2@" + address,
		"hunter2@" + address,
		"nats://user:hunter2%zz@" + address,
		"nats://user:hunter2/x@" + address,
		"nats://user:a@hunter2@" + address,
	} {
		if _, err := Dial(url, DialOptions{}); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), address) {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, password := range []string{"", "a,b", "a@b", "a/b", "a\nb", "%"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		if urlStart.MatchString("x" + password) {
			t.Skip("it reads as two URLs")
		}
		if got := Redact("nats://u:" + password + "@a:1,tls://" + password + "@b:2"); got != "nats://a:1,tls://b:2" {
			t.Fatalf("got %q", got)
		}
	})
}

func TestSeedFilesAsUsersSaveThem(t *testing.T) {
	key := must(nkeys.CreateUser())
	seed := string(must(key.Seed()))
	s := start(t, Options{Listen: anyPort, ConfigFile: writeFile(t, "authorization { users: [{nkey: "+must(key.PublicKey())+"}] }")})
	for _, content := range []string{seed, seed + "\n", "\ufeff" + seed + "\r\n", "\n\n  " + seed + "  \n"} {
		conn, err := Dial(s.URL(), DialOptions{Credentials: Credentials{File: writeFile(t, content)}})
		if err != nil {
			t.Errorf("%q: %v", content, err)
		}
		conn.Close()
	}
	for _, content := range []string{"", seed[:30], must(key.PublicKey())} {
		_, err := Dial(s.URL(), DialOptions{Credentials: Credentials{File: writeFile(t, content)}})
		wantError(t, err, "neither NATS user credentials nor")
	}
	_, err := Dial(s.URL(), DialOptions{Credentials: Credentials{Cert: "cert.pem"}})
	wantError(t, err, "together")
}

func TestConnectionOutlivesTheServer(t *testing.T) {
	s := start(t, Options{Listen: anyPort})
	url := s.URL()
	conn := must(Dial(url, DialOptions{}))
	defer conn.Close()
	back := conn.StatusChanged(nats.CONNECTED)
	s.Close()
	start(t, Options{Listen: strings.TrimPrefix(url, "nats://")})
	<-back
	if err := conn.Flush(); err != nil {
		t.Fatal(err)
	}
}
