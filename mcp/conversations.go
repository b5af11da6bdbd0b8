package mcp

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
)

// conversationHeader lets an HTTP client name its conversation.
const conversationHeader = "Fabric-Conversation"

// A run's ID is its conversation's, and then a random part. A conversation's ID
// ends in a mark of 12 characters: "n" and a digest of the name that it was given,
// or else a digest of its client's name and a random part. The first release made
// IDs with 14 random characters and no mark. Each is a conversation by itself.
var runIDPattern = regexp.MustCompile(`^(mcp-[0-9a-f]{6}-([a-z0-9]{12}|[a-z2-7]{14}))(-[a-z2-7]{14})?$`)

const markLength = 12

func newRunID(conversation string) string { return conversation + "-" + randomText(14) }

func randomText(length int) string { return strings.ToLower(rand.Text()[:length]) }

// conversationOf is empty for an ID that no gateway made.
func conversationOf(run string) string {
	if match := runIDPattern.FindStringSubmatch(run); match != nil {
		return match[1]
	}
	return ""
}

// clients keeps one client from another's runs. MCP gives a client no identity
// that outlasts its connection. So a connected client holds its conversations,
// and one that nobody holds may be taken up by a client of the same name that
// knows one of its runs.
//
// To hold a conversation is to have a shared lock on its file, which other
// gateways see and a crash undoes.
type clients struct {
	dir string
	// prefix starts the ID of each conversation and run that is made here.
	prefix string
	// named is the name of the conversation of any client that gives none.
	named string

	mu        sync.Mutex
	bySession map[*sdk.ServerSession]*client
	// visitors has an entry for each HTTP session that has a client or an open request.
	visitors map[string]*visitor
}

type visitor struct {
	client   *client
	requests int
}

type client struct {
	*clients
	// tag starts the mark of each conversation of a client with this name.
	tag string
	// fixed is set if the client named its conversation, and so never leaves it.
	fixed bool

	// These are guarded by clients.mu.
	current string
	holds   map[string]*flock.Flock
	// connected is never set for a client without a session, which holds nothing.
	connected bool
}

func openClients(tickets *tickets, named string) *clients {
	cs := &clients{
		dir: filepath.Join(tickets.dir, "conversations"), prefix: tickets.prefix, named: named,
		bySession: map[*sdk.ServerSession]*client{}, visitors: map[string]*visitor{},
	}
	files, _ := os.ReadDir(cs.dir) // Crashes left these, and they do no harm.
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > sweepAge {
			cs.sweep(file.Name())
		}
	}
	return cs
}

// of returns the client that made a request.
func (cs *clients) of(request *sdk.CallToolRequest) *client {
	var name string
	if info := request.ClientInfo(); info != nil {
		name = info.Name
	}
	c := &client{clients: cs, tag: events.Hash([]byte(name))[:4], holds: map[string]*flock.Flock{}}
	c.current = cs.prefix + c.tag + randomText(markLength-len(c.tag))
	named := headerOf(request, conversationHeader)
	if named == "" {
		named = cs.named
	}
	if named != "" {
		c.current, c.fixed = cs.conversationNamed(named), true
	}
	session := request.Session
	if c.fixed || session.ID() == "" && headerOf(request, postHeader) != "" {
		return c
	}

	cs.mu.Lock()
	defer cs.mu.Unlock()
	if known := cs.bySession[session]; known != nil {
		return known
	}
	cs.bySession[session], c.connected = c, true
	if id := session.ID(); id != "" {
		cs.visitor(id).client = c
		c.connected = cs.visitors[id].requests > 0
	}
	go func() {
		_ = session.Wait() // Its transport reports why it ended.
		cs.mu.Lock()
		defer cs.mu.Unlock()
		c.setConnected(false)
		delete(cs.bySession, session)
		delete(cs.visitors, session.ID())
	}()
	return c
}

func (cs *clients) conversationNamed(name string) string {
	return cs.prefix + "n" + events.Hash([]byte(name))[:markLength-1]
}

func (cs *clients) visitor(session string) *visitor {
	if cs.visitors[session] == nil {
		cs.visitors[session] = &visitor{}
	}
	return cs.visitors[session]
}

// arrive notes an HTTP request of a session. Few clients end their session when
// they go, so one counts as connected only while it has a request or stream open.
func (cs *clients) arrive(session string) (leave func()) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	v := cs.visitor(session)
	if v.requests++; v.client != nil {
		v.client.setConnected(true)
	}
	return func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		switch v.requests--; {
		case v.requests > 0:
		case v.client != nil:
			v.client.setConnected(false)
		default:
			delete(cs.visitors, session)
		}
	}
}

// close frees every conversation for the next gateway.
func (cs *clients) close() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.bySession {
		c.setConnected(false)
	}
}

// unheld runs then while nobody holds the conversation, and reports whether that was so.
func (cs *clients) unheld(conversation string, then func(path string)) bool {
	lock := flock.New(filepath.Join(cs.dir, conversation), flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	locked, err := lock.TryLock()
	if locked {
		then(lock.Path())
	}
	return locked || errors.Is(err, os.ErrNotExist)
}

func (cs *clients) sweep(conversation string) {
	cs.unheld(conversation, func(path string) { _ = os.Remove(path) }) // A file that stays holds nothing.
}

// setConnected needs clients.mu.
func (c *client) setConnected(connected bool) {
	if c.connected == connected {
		return
	}
	c.connected = connected
	for conversation, lock := range c.holds {
		if connected {
			_ = lock.RLock() // The client's next run meets the same trouble, and reports it.
		} else {
			_ = lock.Unlock()
			c.sweep(conversation)
		}
	}
}

func (c *client) conversation() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

func (c *client) owns(conversation string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return conversation == c.current || c.holds[conversation] != nil
}

// mayEnter reports whether the conversation is the client's, or could have been
// before the client lost its connection.
func (c *client) mayEnter(conversation string) bool {
	mark, ours := strings.CutPrefix(conversation, c.prefix)
	return c.owns(conversation) || ours && (len(mark) != markLength || strings.HasPrefix(mark, c.tag)) && c.unheld(conversation, func(string) {})
}

// join puts the client's next programs in the conversation, so that the guard covers
// what they are likeliest to repeat: the last program that it sent or saw fail.
func (c *client) join(conversation string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.fixed && len(conversation) == len(c.prefix)+markLength {
		c.current = conversation
	}
}

// enter holds the conversation. It is also joined if it is the client's first.
func (c *client) enter(conversation string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fixed {
		return nil
	}
	if len(c.holds) == 0 && len(conversation) == len(c.prefix)+markLength {
		c.current = conversation
	}
	if c.holds[conversation] == nil {
		c.holds[conversation] = flock.New(filepath.Join(c.dir, conversation))
	}
	if !c.connected {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return c.holds[conversation].RLock()
}

func headerOf(request *sdk.CallToolRequest, name string) string {
	if request.Extra == nil {
		return ""
	}
	return request.Extra.Header.Get(name)
}
