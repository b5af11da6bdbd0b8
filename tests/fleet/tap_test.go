package fleet

import (
	"bytes"
	"net"
	"strconv"
	"strings"
	"sync"
)

// message is one publish by a tapped client.
type message struct {
	subject, reply string
	body           []byte
}

func (m message) isCommit() bool { return strings.HasPrefix(m.subject, "fabric_store.") }
func (m message) isCall() bool {
	return strings.Contains(m.subject, ".host.") && strings.HasSuffix(m.subject, ".call")
}
func (m message) isAnswer() bool       { return strings.Contains(m.subject, ".answer.") }
func (m message) isAnnouncement() bool { return strings.HasPrefix(m.subject, "fabric.default.run.") }
func (m message) isRead() bool         { return strings.HasPrefix(m.subject, "$JS.API.STREAM.MSG.GET.") }
func (m message) isAck() bool          { return string(m.body) == "+ACK" }
func (m message) has(text string) bool { return bytes.Contains(m.body, []byte(text)) }

type verdict int

const (
	pass verdict = iota
	drop
	dieBefore
	dieAfter
	// A frozen client's messages are held, and arrive late, when it thaws.
	freezeBefore
	freezeAfter
)

// tap is a NATS client's connection, with a rule for what it publishes.
type tap struct {
	net.Conn
	// cut is closed when a rule first kills or freezes the client.
	cut chan struct{}

	mu           sync.Mutex
	rule         func(message) verdict
	partial      []byte
	held         []byte
	frozen, dead bool
}

func (t *tap) Dial(network, address string) (_ net.Conn, err error) {
	t.Conn, err = net.Dial(network, address)
	return t, err
}

func (t *tap) setRule(rule func(message) verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rule = rule
}

// on applies a verdict to the first message that matches.
func (t *tap) on(matches func(message) bool, then verdict) {
	done := false
	t.setRule(func(m message) verdict {
		if done || !matches(m) {
			return pass
		}
		done = true
		return then
	})
}

func (t *tap) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partial = append(t.partial, data...)
	for !t.dead {
		line, rest, whole := bytes.Cut(t.partial, []byte("\r\n"))
		if !whole {
			return len(data), nil
		}
		size, verdict := len(line)+2, pass
		var published message
		if words := strings.Fields(string(line)); words[0] == "PUB" || words[0] == "HPUB" {
			body, _ := strconv.Atoi(words[len(words)-1])
			if len(rest) < body+2 {
				return len(data), nil
			}
			size, published = size+body+2, message{subject: words[1], body: rest[:body]}
			if strings.Contains(words[2], ".") {
				published.reply = words[2]
			}
			if t.rule != nil && !t.frozen {
				verdict = t.rule(published)
			}
		}
		t.apply(verdict, t.partial[:size], published)
		t.partial = t.partial[size:]
	}
	return 0, net.ErrClosed
}

func (t *tap) apply(verdict verdict, frame []byte, published message) {
	// Replies pass, or a host that picked the frozen node would only time out.
	if t.frozen && !strings.Contains(published.subject, ".reply.") || verdict == freezeBefore {
		t.held = append(t.held, frame...)
	} else if verdict != drop && verdict != dieBefore {
		_, _ = t.Conn.Write(frame)
	}
	switch verdict {
	case dieBefore, dieAfter:
		t.die()
	case freezeBefore, freezeAfter:
		t.frozen = true
		t.signal()
	}
}

func (t *tap) signal() {
	select {
	case <-t.cut:
	default:
		close(t.cut)
	}
}

func (t *tap) die() {
	t.dead = true
	// Closing both ways would reset the connection, and lose what was just written.
	_ = t.Conn.(*net.TCPConn).CloseWrite()
	t.signal()
}

func (t *tap) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.die()
}

func (t *tap) freeze() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.frozen = true
}

func (t *tap) thaw() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.Conn.Write(t.held)
	t.frozen, t.held, t.rule = false, nil, nil
}
