package broker

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

const (
	reconnectWait   = 50 * time.Millisecond
	reconnectJitter = 50 * time.Millisecond
	clientPingEvery = 2 * time.Second
	clientPingsOut  = 2
)

// Credentials say who a client is and whom it trusts. All are optional.
type Credentials struct {
	// File holds a user's JWT and seed (a .creds file), or an NKey seed alone.
	File  string
	Token string
	// CA is a PEM file of the authorities to trust in place of the system's.
	CA string
	// Cert and Key are the PEM files of a client certificate.
	Cert, Key string
}

// DialOptions configure Dial. The zero value connects anonymously.
type DialOptions struct {
	Credentials
	// Name labels the connection in the server's monitoring.
	Name string
	// Logger is told of lost connections and of the server's complaints.
	Logger *slog.Logger
}

// Dial connects to one of the comma-separated URLs, and fails if none answers.
// Once connected, it reconnects for ever. Its errors hold no secret.
func Dial(urls string, o DialOptions, extra ...nats.Option) (*nats.Conn, error) {
	login, err := o.options()
	if err != nil {
		return nil, err
	}
	options := append(clientOptions(o.Logger), nats.Name(o.Name))
	options = append(options, login...)
	conn, err := nats.Connect(urls, append(options, extra...)...)
	if malformed := new(url.Error); errors.As(err, &malformed) { // Its text quotes the URL.
		err = errors.New("not a URL like nats://HOST:PORT")
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", Redact(urls), err)
	}
	return conn, nil
}

// userinfo runs to the last "@" before the next URL, since a password may hold
// any character.
var (
	urlStart = regexp.MustCompile(`(?:^|,)\s*[a-zA-Z]+://`)
	userinfo = regexp.MustCompile(`(?s)^.*@`)
)

// Redact removes tokens, users and passwords from a list of NATS URLs.
func Redact(urls string) string {
	redacted, from := "", 0
	for _, scheme := range urlStart.FindAllStringIndex(urls, -1) {
		redacted += userinfo.ReplaceAllString(urls[from:scheme[0]], "") + urls[scheme[0]:scheme[1]]
		from = scheme[1]
	}
	return redacted + userinfo.ReplaceAllString(urls[from:], "")
}

func (c Credentials) options() ([]nats.Option, error) {
	var options []nats.Option
	if c.File != "" {
		login, err := loginFromFile(c.File)
		if err != nil {
			return nil, err
		}
		options = append(options, login)
	}
	if c.Token != "" {
		options = append(options, nats.Token(c.Token))
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	if (c.Cert == "") != (c.Key == "") {
		return nil, errors.New("a TLS client certificate and its key must be given together")
	}
	if c.Cert != "" {
		options = append(options, nats.ClientCert(c.Cert, c.Key))
	}
	return options, nil
}

func loginFromFile(file string) (nats.Option, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the credentials: %w", err)
	}
	if bytes.Contains(content, []byte("USER JWT-")) {
		return nats.UserCredentials(file), nil // Read at each reconnection, so it can be rotated.
	}
	key, err := nkeys.ParseDecoratedUserNKey(bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))))
	if err != nil {
		return nil, fmt.Errorf("%s holds neither NATS user credentials nor a user's NKey seed: %w", file, err)
	}
	public, err := key.PublicKey()
	return nats.Nkey(public, key.Sign), err
}

func clientOptions(log *slog.Logger) []nats.Option {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return []nats.Option{
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(), // A server that restarts may not know its users yet.
		nats.ReconnectWait(reconnectWait),
		nats.ReconnectJitter(reconnectJitter, reconnectJitter),
		nats.PingInterval(clientPingEvery),
		nats.MaxPingsOutstanding(clientPingsOut),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the connection to NATS", "error", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			log.Info("reconnected to NATS", "url", Redact(conn.ConnectedUrl()))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("NATS reported an error", "error", err)
		}),
	}
}
