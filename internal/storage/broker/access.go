package broker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// NodeAccount is the NATS account that holds the nodes and JetStream, on a
// server that has accounts.
const NodeAccount = "FABRIC"

// admitSelf returns the login of in-process connections. Where the server has
// users, it adds one that no socket can use, so a node needs no secret on disk.
func (s *Server) admitSelf(settings *server.Options) ([]nats.Option, error) {
	hasNodeAccount := slices.ContainsFunc(settings.Accounts, func(a *server.Account) bool { return a.Name == NodeAccount })
	switch {
	case hasNodeAccount:
	case s.options.ConfigFile != "" && s.options.Credentials != Credentials{}:
		return s.options.Credentials.options()
	case len(settings.TrustedOperators) > 0:
		return nil, errors.New("the NATS server is in operator mode, so the node needs a credentials file")
	case settings.Authorization != "":
		return []nats.Option{nats.Token(settings.Authorization)}, nil
	case settings.Username != "":
		return []nats.Option{nats.UserInfo(settings.Username, settings.Password)}, nil
	case len(settings.Users)+len(settings.Nkeys)+len(settings.Accounts) == 0:
		return nil, nil
	}
	public, err := s.self.PublicKey()
	if err != nil {
		return nil, err
	}
	user := &server.NkeyUser{Nkey: public, AllowedConnectionTypes: map[string]struct{}{jwt.ConnectionTypeInProcess: {}}}
	others := false
	for _, account := range settings.Accounts {
		if account.Name == NodeAccount {
			user.Account = account
		} else if !isSystem(settings, account) {
			others = true
		}
	}
	if user.Account == nil && others {
		return nil, fmt.Errorf("the NATS configuration has no account %s for the node; add one with JetStream enabled, or give the node credentials", NodeAccount)
	}
	settings.Nkeys = append(settings.Nkeys, user)
	return []nats.Option{nats.Nkey(public, s.self.Sign)}, nil
}

func isSystem(settings *server.Options, account *server.Account) bool {
	return account != nil && (account.Name == settings.SystemAccount || account.Name == server.DEFAULT_SYSTEM_ACCOUNT)
}

// refuseOpenListeners fails if a stranger on another machine could connect.
func refuseOpenListeners(o *server.Options) error {
	users := o.NoAuthUser == "" && hasUsers(o)
	const forClients = "set a token, add tenants, or configure NATS users without no_auth_user"
	monitorHost := o.HTTPHost
	if monitorHost == "" {
		monitorHost = o.Host
	}
	for _, listener := range []struct {
		what, host    string
		open, guarded bool
		remedy        string
	}{
		{"clients", o.Host, !o.DontListen, users || hasOwnAuthority(o.TLSConfig) && !o.AllowNonTLS, forClients},
		{"routes", o.Cluster.Host, o.Cluster.Port != 0, o.Cluster.Username != "" && o.Cluster.Password != "" || hasOwnAuthority(o.Cluster.TLSConfig),
			"set a cluster secret, or TLS with a ca_file of your own"},
		{"WebSocket clients", o.Websocket.Host, o.Websocket.Port != 0,
			o.Websocket.NoAuthUser == "" && (users || o.Websocket.Token != "" || o.Websocket.Password != ""), forClients},
		{"MQTT clients", o.MQTT.Host, o.MQTT.Port != 0, o.MQTT.NoAuthUser == "" && (users || o.MQTT.Token != "" || o.MQTT.Password != ""), forClients},
		{"leaf nodes", o.LeafNode.Host, o.LeafNode.Port != 0, users || o.LeafNode.Password != "" || o.LeafNode.Nkey != "" || len(o.LeafNode.Users) > 0, forClients},
		{"gateways", o.Gateway.Host, o.Gateway.Port != 0, o.Gateway.Password != "" || hasOwnAuthority(o.Gateway.TLSConfig),
			"give the gateway a password, or TLS with a ca_file of your own"},
		{"NATS monitoring", monitorHost, o.HTTPPort != 0 || o.HTTPSPort != 0, false, "it has none, so bind it to 127.0.0.1"},
		{"profiling", o.Host, o.ProfPort != 0, false, "remove prof_port"},
	} {
		if listener.open && !listener.guarded && !isLoopback(listener.host) {
			where := listener.host
			if where == "" {
				where = "every interface"
			}
			return fmt.Errorf("refusing to listen for %s on %s without authentication: %s", listener.what, where, listener.remedy)
		}
	}
	return nil
}

// hasUsers ignores the system account's users: with only those, NATS admits
// anyone to its global account.
func hasUsers(o *server.Options) bool {
	return o.Authorization != "" || o.Password != "" || len(o.TrustedOperators) > 0 ||
		slices.ContainsFunc(o.Users, func(u *server.User) bool { return !isSystem(o, u.Account) }) ||
		slices.ContainsFunc(o.Nkeys, func(u *server.NkeyUser) bool { return !isSystem(o, u.Account) })
}

// hasOwnAuthority reports whether a peer needs a certificate from the
// operator's own authority. Without a ca_file, any public certificate would do.
func hasOwnAuthority(config *tls.Config) bool {
	return config != nil && config.ClientCAs != nil && config.ClientAuth == tls.RequireAndVerifyClientCert
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
