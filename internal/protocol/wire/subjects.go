// Package wire holds what hosts and nodes say to each other over NATS: the
// subjects and the messages. It does no I/O.
package wire

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// DefaultTenant is the tenant of a host or command that names none.
const DefaultTenant = "default"

// MaxIDBytes bounds run IDs and conversation IDs.
const MaxIDBytes = 200

// Operations that nodes serve, as the last token of API.
const (
	OpSubmit  = "submit"
	OpAttach  = "attach"
	OpStatus  = "status"
	OpCancel  = "cancel"
	OpDecide  = "decide"
	OpSend    = "send"
	OpRuns    = "runs"
	OpJournal = "journal"
	OpCatalog = "catalog"
	OpSection = "section"
	OpPurge   = "purge"
)

// Kinds of message, as the token that follows a box.
const (
	KindCall    = "call"    // <host box>.call
	KindPing    = "ping"    // <host box>.ping
	KindAnswer  = "answer"  // <node box>.answer.<instance>
	KindPong    = "pong"    // <node box>.pong.<instance>
	KindGoodbye = "goodbye" // <box of AllNodes>.goodbye.<instance>
	KindPart    = "part"    // <any box>.part.<digest>
	KindReply   = "reply"   // <any box>.reply.<token>
)

// AllNodes is the name of the box that every node reads.
const AllNodes = "all"

// API is the subject on which the nodes, as a queue group, serve an operation.
func API(tenant, op string) string { return "fabric." + tenant + ".api." + op }

// NodeBox is the prefix of the subjects that reach one node process.
func NodeBox(tenant, node string) string { return "fabric." + tenant + ".node." + node }

// HostBox is the prefix of the subjects that reach one host instance.
func HostBox(tenant, instance string) string { return "fabric." + tenant + ".host." + instance }

// Pool is the subject on which a pool's instances, as a queue group, answer a Ping.
func Pool(tenant, pool string) string { return "fabric." + tenant + ".pool." + pool }

// RunSubject is the subject on which a run's State is announced when it ends or
// starts to wait for approval.
func RunSubject(tenant, run string) string { return "fabric." + tenant + ".run." + Token(run) }

// AllRuns matches the RunSubject of each of a tenant's runs.
func AllRuns(tenant string) string { return "fabric." + tenant + ".run.*" }

// Token spells an ID as one subject token: bytes other than letters, digits,
// "_" and "-" are percent-encoded. url.PathUnescape reverses it.
func Token(id string) string {
	var token strings.Builder
	for _, b := range []byte(id) {
		if b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// CheckName checks the name of a tenant, node, instance or pool, which stands
// in subjects as it is. The error calls it what.
func CheckName(what, name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("the %s %.80q must be 1 to 64 letters, digits, \"_\" or \"-\"", what, name)
	}
	return nil
}

// CheckID checks a run ID or a conversation ID. The error calls it what.
func CheckID(what, id string) error {
	if id == "" || len(id) > MaxIDBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("the %s %.80q must be 1 to %d bytes of UTF-8, without control characters", what, id, MaxIDBytes)
	}
	return nil
}
