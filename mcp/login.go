package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
	"github.com/fabricfleet/fabric/internal/transport/oauth"
)

// loginPoll is how often a server that needs a login looks whether another process has made one.
const loginPoll = time.Second

// LoginOptions are the settings of Config.Login.
type LoginOptions struct {
	Options
	// Visit is required. It shows a person the address at which to log in, and must not block.
	Visit func(address string)
	// Pasted may carry the address at which a browser on another machine ended.
	Pasted <-chan string
}

// Login has a person authorize Fabric at a remote server, with OAuth. Every
// process with the same LoginDir then uses the login, and keeps it fresh.
func (c *Config) Login(ctx context.Context, server string, options LoginOptions) error {
	options.Options = options.withDefaults()
	e, account, err := c.accountOf(server, options.Options)
	if err != nil {
		return err
	}
	// A refusal names the server's metadata and scopes. Without one, they are looked for.
	probe, target := &prober{account: account}, e.target(options.Options)
	target.Authorizer = probe
	starting, cancel := context.WithTimeout(ctx, e.policy.startTimeout)
	defer cancel()
	session, err := mcpclient.Connect(starting, target)
	if err == nil {
		_, err = session.Tools(starting)
		session.Close()
	}
	if err == nil || probe.refused.Load() {
		err = account.Login(ctx, options.Visit, options.Pasted)
	}
	if err != nil {
		return fmt.Errorf("cannot log in to the MCP server %q: %w", server, err)
	}
	return nil
}

// Logout forgets a server's login, and asks for its tokens to be revoked. It
// reports whether there was one, which is then gone even if there is an error.
func (c *Config) Logout(ctx context.Context, server string, options Options) (bool, error) {
	_, account, err := c.accountOf(server, options.withDefaults())
	if err != nil {
		return false, err
	}
	return account.Logout(ctx)
}

func (c *Config) accountOf(server string, options Options) (*entry, *oauth.Account, error) {
	i := slices.IndexFunc(c.servers, func(e *entry) bool { return e.name == server })
	if i < 0 {
		var remote []string
		for _, e := range c.servers {
			if e.url != "" {
				remote = append(remote, e.name)
			}
		}
		return nil, nil, fmt.Errorf("the MCP config enables no server %q; its remote servers are %q", server, remote)
	}
	switch e := c.servers[i]; {
	case e.unusable != nil:
		return nil, nil, fmt.Errorf("the MCP server %q cannot be used: %w", server, e.unusable)
	case e.url == "":
		return nil, nil, fmt.Errorf(`the MCP server %q is a command, which takes its credentials from "env"`, server)
	case e.oauth == nil:
		return nil, nil, fmt.Errorf(`the entry of the MCP server %q has its own Authorization header, or turns "oauth" off`, server)
	case e.account(options) == nil:
		return nil, nil, errors.New("there is no home directory in which to keep logins; name a directory for them")
	default:
		return e, e.account(options), nil
	}
}

func defaultLoginDir() string {
	base, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "fabric", "logins")
}

// account returns nil if the server cannot use OAuth.
func (e *entry) account(options Options) *oauth.Account {
	if e.oauth == nil || options.LoginDir == "" && !e.oauth.Machine {
		return nil
	}
	return oauth.NewAccount(options.LoginDir, e.name, e.url, *e.oauth)
}

// prober sends no token, and notes what the server then asks for.
type prober struct {
	account *oauth.Account
	refused atomic.Bool
}

func (*prober) Token(context.Context) (string, error) { return "", nil }

func (p *prober) Refused(ctx context.Context, _ string, _ bool, response *http.Response) (bool, error) {
	p.refused.Store(true)
	return false, p.account.Note(ctx, response)
}

// authorizer gives an account's errors the words that a model may read.
type authorizer struct {
	*oauth.Account
	loginCommand string
}

func (a *authorizer) Token(ctx context.Context) (string, error) {
	token, err := a.Account.Token(ctx)
	return token, a.explain(err)
}

func (a *authorizer) Refused(ctx context.Context, token string, renewed bool, response *http.Response) (bool, error) {
	better, err := a.Account.Refused(ctx, token, renewed, response)
	return better, a.explain(err)
}

func (a *authorizer) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, needed := errors.AsType[*oauth.LoginNeeded](err); needed {
		return &mcpclient.Failure{Reason: fmt.Sprintf("%s; a person must run `%s`", err, a.loginCommand), NeedsLogin: true}
	}
	if errors.Is(err, oauth.ErrTokenRefused) {
		return &mcpclient.Failure{Reason: err.Error()}
	}
	return &mcpclient.Failure{Reason: "no token for it could be had", Detail: err.Error()}
}

// watchLogins restarts a server that is down as soon as it has a new login.
func (s *server) watchLogins(ctx context.Context) {
	defer s.account.Settle()
	for seen := s.account.Peek(); pause(ctx, loginPoll, nil); {
		if !needsLogin(s.state.Load().failure) {
			continue
		}
		if token := s.account.Peek(); token != seen {
			seen = token
			nudge(s.wanted)
		}
	}
}

func needsLogin(err error) bool {
	failure, ok := errors.AsType[*mcpclient.Failure](err)
	return ok && failure.NeedsLogin
}
