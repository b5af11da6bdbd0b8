// Package tenants keeps a directory of NATS accounts and keys in which every
// tenant is an account that reaches only its own subjects on the nodes.
//
// The server's configuration is the directory's only record of who exists. It is
// JSON, which nats-server reads as it does its own syntax, and holds no secret.
package tenants

import (
	"maps"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

// Role is what one of a tenant's keys may do.
type Role string

// The roles within a tenant.
const (
	// Host submits, serves, reads and cancels runs. It cannot approve its own
	// calls, nor erase the record of them.
	Host Role = "host"
	// Approver reads runs and decides on their calls.
	Approver Role = "approver"
	// Admin may do all of that, and purge.
	Admin Role = "admin"
)

// File is the name of the role's key within its tenant's folder.
func (r Role) File() string { return string(r) + ".nk" }

// Roles lists every Role.
var Roles = []Role{Host, Approver, Admin}

const (
	systemAccount = "SYS"
	tenantPrefix  = "TENANT_"
)

type config struct {
	SystemAccount string             `json:"system_account"`
	Accounts      map[string]account `json:"accounts"`
}

type account struct {
	JetStream string   `json:"jetstream,omitempty"`
	Users     []user   `json:"users"`
	Exports   []export `json:"exports,omitempty"`
	Imports   []inlet  `json:"imports,omitempty"`
}

type user struct {
	NKey        string       `json:"nkey"`
	Permissions *permissions `json:"permissions,omitempty"`
}

type permissions struct {
	Publish   subjects `json:"publish"`
	Subscribe subjects `json:"subscribe"`
}

type subjects struct {
	Allow []string `json:"allow"`
	Deny  []string `json:"deny,omitempty"`
}

type export struct {
	Service  string   `json:"service,omitempty"`
	Stream   string   `json:"stream,omitempty"`
	Accounts []string `json:"accounts"`
}

type inlet struct {
	Service *source `json:"service,omitempty"`
	Stream  *source `json:"stream,omitempty"`
}

type source struct {
	Account string `json:"account"`
	Subject string `json:"subject"`
}

func (c config) tenants() []string {
	var names []string
	for _, account := range slices.Sorted(maps.Keys(c.Accounts)) {
		if name, ok := strings.CutPrefix(account, tenantPrefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func (c config) add(tenant string, keys map[Role]string) {
	nodes, own := c.Accounts[broker.NodeAccount], account{}
	only := []string{tenantPrefix + tenant}
	// One export covers both services. NATS lets a message cross an export once, so
	// a host cannot name api.decide as a reply subject and have a node send to it.
	nodes.Exports = append(nodes.Exports, export{Service: "fabric." + tenant + ".>", Accounts: only})
	for _, subject := range []string{wire.API(tenant, ">"), wire.NodeBox(tenant, ">")} {
		own.Imports = append(own.Imports, inlet{Service: &source{broker.NodeAccount, subject}})
	}
	for _, subject := range []string{wire.HostBox(tenant, ">"), wire.Pool(tenant, ">"), wire.AllRuns(tenant)} {
		nodes.Exports = append(nodes.Exports, export{Stream: subject, Accounts: only})
		own.Imports = append(own.Imports, inlet{Stream: &source{broker.NodeAccount, subject}})
	}
	for _, role := range Roles {
		own.Users = append(own.Users, user{keys[role], role.permissions(tenant)})
	}
	c.Accounts[broker.NodeAccount], c.Accounts[tenantPrefix+tenant] = nodes, own
}

func (c config) remove(tenant string) {
	nodes := c.Accounts[broker.NodeAccount]
	nodes.Exports = slices.DeleteFunc(nodes.Exports, func(e export) bool {
		return slices.Contains(e.Accounts, tenantPrefix+tenant)
	})
	c.Accounts[broker.NodeAccount] = nodes
	delete(c.Accounts, tenantPrefix+tenant)
}

func (r Role) permissions(tenant string) *permissions {
	p := &permissions{
		Publish:   subjects{Allow: []string{wire.API(tenant, "*"), wire.NodeBox(tenant, ">")}},
		Subscribe: subjects{Allow: []string{wire.HostBox(tenant, ">"), wire.AllRuns(tenant), "_INBOX.>"}},
	}
	if r == Approver {
		p.Publish.Allow = []string{wire.NodeBox(tenant, "*.part.*"), wire.NodeBox(tenant, "*.reply.*")}
		for _, op := range []string{wire.OpStatus, wire.OpRuns, wire.OpJournal, wire.OpCatalog, wire.OpDecide} {
			p.Publish.Allow = append(p.Publish.Allow, wire.API(tenant, op))
		}
		return p
	}
	p.Subscribe.Allow = append(p.Subscribe.Allow, wire.Pool(tenant, ">"))
	if r == Host {
		p.Publish.Deny = []string{wire.API(tenant, wire.OpDecide), wire.API(tenant, wire.OpPurge)}
	}
	return p
}
