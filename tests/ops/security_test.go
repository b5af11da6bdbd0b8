//go:build unix

package ops_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

// certificate returns PEM files of a loopback certificate that is its own authority.
func certificate(t *testing.T) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	encode := func(kind string, der []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return encode("CERTIFICATE", signed), encode("PRIVATE KEY", secret)
}

func tlsBlock(cert, key string) string {
	return fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true }\n", cert, key, cert)
}

func onDisk(t *testing.T, dir, text string) (found bool) {
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		found = found || bytes.Contains(content, []byte(text))
		return err
	}))
	return found
}

func TestTLSAndEncryptionOnAFleet(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	dir, data := tenants.Directory(t.TempDir()), t.TempDir()
	addTenant(t, dir, "default")
	config := writeFile(t, tlsBlock(cert, key)+"cluster {\n"+tlsBlock(cert, key)+"}\njetstream { key: \"a key\" }\n")
	f := startFleet(t, data, "--nats-config", config, "--tenants", dir.ConfigFile())

	run := []string{"run", "-", "--server", f.Server, "--nkey", dir.Key("default", tenants.Host)}
	expect(t, 2, "certificate", run...)
	expect(t, 2, "connect to NATS", append(run, "--tls-ca", cert)...)
	tls := []string{"--tls-ca", cert, "--tls-cert", cert, "--tls-key", key}
	expect(t, 0, "42", append(run, tls...)...)
	spawnNode(t, nil, append(tls, "--server", f.Server, "--nkey", dir.NodeKey())...).is("ready").stop(syscall.SIGTERM)

	if code := f.stop(syscall.SIGTERM); code != 0 {
		t.Errorf("exit code %d after SIGTERM", code)
	}
	if onDisk(t, data, "6 * 7") {
		t.Error("the program is on disk in the clear")
	}
	wrongKey := writeFile(t, `jetstream { key: "another key" }`)
	expect(t, 2, "cannot be read with this encryption key", append(f.Nodes[0].Command[1:], "--nats-config", wrongKey)...)
	keyChange := writeFile(t, `jetstream { key: "another key", prev_key: "a key" }`)
	expect(t, 2, "prev_key cannot be used in a cluster", append(f.Nodes[0].Command[1:], "--nats-config", keyChange, "--tenants", dir.ConfigFile())...)
}

func TestEncryptionKeyCanBeChanged(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for i, keys := range []string{"", `key: "one"`, `key: "two", prev_key: "one"`, `key: "two"`} {
		n := startNode(t, data, "--shards", "2", "--nats-config", writeFile(t, "jetstream { "+keys+" }"))
		switch i {
		case 0:
			expect(t, 0, "42", "run", "-", "--server", n.URL, "--id", "kept")
			leaveRuns(t, n.URL)
		case 3:
			checkRestored(t, n.URL, "")
		}
		expect(t, 0, "6 * 7", "export", "kept", "--server", n.URL)
		n.stop(syscall.SIGTERM)
		if plain := onDisk(t, data, "6 * 7"); plain != (i == 0) {
			t.Fatalf("with {%s}, the program is on disk in the clear: %v", keys, plain)
		}
	}
	expect(t, 2, "cannot be read", "node", "--data", data, "--listen", anyPort, "--nats-config", writeFile(t, `jetstream { key: "one" }`))
}

func TestSIGHUPReloadsCertificatesAndWebSocketWorks(t *testing.T) {
	t.Parallel()
	websocket := freeAddresses(t, 1)[0]
	settings := func(cert, key string) string {
		return fmt.Sprintf("tls { cert_file: %q, key_file: %q }\nwebsocket { listen: %q, no_tls: true }", cert, key, websocket)
	}
	oldCert, oldKey := certificate(t)
	config := writeFile(t, settings(oldCert, oldKey))
	n := startNode(t, t.TempDir(), "--nats-config", config, "--token", "t")
	expect(t, 0, "42", "run", "-", "--server", "ws://"+websocket, "--token", "t")
	expect(t, 2, "connect to NATS", "run", "-", "--server", "ws://"+websocket) // The server may hang up before its reason is read.
	n.await("authentication error")
	p := newPayer(t, n.URL, "", broker.Credentials{CA: oldCert, Token: "t"})
	finish := p.startPayment("r")

	cert, key := certificate(t)
	for _, change := range [][2]string{{settings(cert, key), "reloaded the NATS"}, {"tls {", "kept the previous"}} {
		must(t, os.WriteFile(config, []byte(change[0]), 0o600))
		must(t, n.cmd.Process.Signal(syscall.SIGHUP))
		n.await(change[1])
		expect(t, 0, "42", "run", "-", "--server", n.URL, "--token", "t", "--tls-ca", cert)
	}
	finish()
}

// The accounts are those that docs/tenants.md lists for operator mode.
func TestCredentialsFilesInOperatorMode(t *testing.T) {
	t.Parallel()
	newKey := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		key, err := create()
		must(t, err)
		public, err := key.PublicKey()
		must(t, err)
		return key, public
	}
	sign := func(claims jwt.Claims, key nkeys.KeyPair) string {
		token, err := claims.Encode(key)
		must(t, err)
		return token
	}
	credentials := func(account nkeys.KeyPair) string {
		user, public := newKey(nkeys.CreateUser)
		seed, _ := user.Seed()
		file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(public), account), seed)
		must(t, err)
		return writeFile(t, strings.ReplaceAll(string(file), "\n", "\r\n"))
	}
	operator, operatorID := newKey(nkeys.CreateOperator)
	_, systemID := newKey(nkeys.CreateAccount)
	nodesKey, nodesID := newKey(nkeys.CreateAccount)
	acmeKey, acmeID := newKey(nkeys.CreateAccount)

	nodes, acme := jwt.NewAccountClaims(nodesID), jwt.NewAccountClaims(acmeID)
	nodes.Limits.DiskStorage = jwt.NoLimit
	share := func(kind jwt.ExportType, exported jwt.Subject, imported ...jwt.Subject) {
		nodes.Exports.Add(&jwt.Export{Type: kind, Subject: exported, TokenReq: true})
		activation := jwt.NewActivationClaims(acmeID)
		activation.ImportType, activation.ImportSubject = kind, exported
		for _, subject := range imported {
			acme.Imports.Add(&jwt.Import{Type: kind, Account: nodesID, Subject: subject, Token: sign(activation, nodesKey)})
		}
	}
	share(jwt.Service, "fabric.acme.>", "fabric.acme.api.>", "fabric.acme.node.>")
	for _, subject := range []jwt.Subject{"fabric.acme.host.>", "fabric.acme.pool.>", "fabric.acme.run.*"} {
		share(jwt.Stream, subject, subject)
	}
	config := writeFile(t, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %s: %q, %s: %q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID,
		systemID, sign(jwt.NewAccountClaims(systemID), operator), nodesID, sign(nodes, operator), acmeID, sign(acme, operator)))

	expect(t, 2, "needs a credentials file", "node", "--data", t.TempDir(), "--listen", anyPort, "--nats-config", config)
	n := startNode(t, t.TempDir(), "--nats-config", config, "--creds", credentials(nodesKey))
	spawnNode(t, nil, "--server", n.URL, "--creds", credentials(nodesKey)).is("ready")
	expect(t, 0, "42", "run", "-", "--server", n.URL, "--tenant", "acme", "--creds", credentials(acmeKey))
	newPayer(t, n.URL, "acme", broker.Credentials{File: credentials(acmeKey)}).startPayment("r")()
}
