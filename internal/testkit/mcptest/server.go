// Package mcptest is an MCP server for tests. It writes its own JSON, so it can
// send what the SDK would tidy up or refuse.
//
// Its tools:
//
//	echo({...})             read-only; returns its arguments as structured content
//	raw({result})           read-only; answers with that result, byte for byte
//	dump({bytes, text})     read-only; returns that many bytes, repeating the text
//	env({name})             read-only; returns the variable
//	read({id, until, die})  read-only; returns {read: id}
//	pay({id, until, die})   an effect; returns {paid: id}
//	grow({name})            an effect; lists one more tool, and says so
//
// read and pay first append "read ID" or "pay ID" to the ledger. They then exit
// the process if the ledger holds that line at most die times, or wait for the
// file until. If they are cancelled, they append "stopped ID".
//
// Given {error, id}, any tool but echo answers with that error, under that ID if there is one.
package mcptest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const pageSize = 3

// Server keeps its ledger, and looks for the files that it waits for, in Dir.
type Server struct {
	Dir string
	// Noise is written before each message on stdio.
	Noise string
	Quirk Quirk

	mu      sync.Mutex
	grown   []string
	cancels sync.Map
}

// Message is a JSON-RPC request or notification.
type Message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, URI               string
		Cursor                  *string
		Arguments               json.RawMessage
		RequestID               json.RawMessage
		ProtocolVersion, TaskID string
		Task                    json.RawMessage
		Meta                    map[string]any `json:"_meta"`
	}
}

// Serve answers lines until in ends.
func (s *Server) Serve(in io.Reader, out io.Writer) {
	var writing sync.Mutex
	send := func(line string) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = io.WriteString(out, s.Noise+line+"\n")
	}
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var msg Message
		if json.Unmarshal(line, &msg) == nil {
			go s.Answer(msg, send)
		}
	}
}

// Answer sends what follows from one message.
func (s *Server) Answer(msg Message, send func(string)) {
	if s.Quirk != nil {
		s.Quirk(msg, send, s.answer)
	} else {
		s.answer(msg, send)
	}
}

// As in the TypeScript SDK, a response's ID comes after its result.
func (s *Server) answer(msg Message, send func(string)) {
	var result string
	switch msg.Method {
	case "initialize":
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"test","version":"1"}}`
	case "tools/list":
		result = s.page(*cmp.Or(msg.Params.Cursor, new("")))
	case "tools/call":
		var args struct{ Error, ID json.RawMessage }
		if _ = json.Unmarshal(msg.Params.Arguments, &args); msg.Params.Name != "echo" && args.Error != nil {
			if args.ID != nil {
				msg.ID = args.ID
			}
			send(msg.Error(string(args.Error)))
			return
		}
		result = s.call(msg, send)
	case "notifications/cancelled":
		if cancel, open := s.cancels.Load(string(msg.Params.RequestID)); open {
			cancel.(context.CancelFunc)()
		}
	}
	switch {
	case msg.ID == nil:
	case result == "":
		send(msg.Error(`{"code":-32601,"message":"not offered"}`))
	default:
		send(msg.Result(result))
	}
}

// PaySchema is pay's input schema. A map would reorder its keys and round its maximum.
const PaySchema = `{"type":"object","properties":{"id":{"type":"string"},"cents":{"type":"integer","maximum":9007199254740993}},"required":["id"]}`

func (s *Server) page(cursor string) string {
	const (
		anyInput   = `"inputSchema":{"type":"object"}`
		readOnly   = `"annotations":{"readOnlyHint":true},` + anyInput
		structured = `"outputSchema":{"type":"object"}`
	)
	tools := []string{
		`{"name":"echo","description":"Return the arguments.",` + readOnly + `,` + structured + `}`,
		`{"name":"raw",` + readOnly + `}`,
		`{"name":"dump",` + readOnly + `}`,
		`{"name":"env",` + readOnly + `}`,
		`{"name":"read",` + readOnly + `,` + structured + `}`,
		`{"name":"pay","description":"Charge a customer.","inputSchema":` + PaySchema + `,` + structured + `}`,
		`{"name":"grow",` + anyInput + `}`,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.grown {
		tools = append(tools, `{"name":`+quote(name)+`,`+anyInput+`}`)
	}
	from, _ := strconv.Atoi(cursor)
	to, next := min(from+pageSize, len(tools)), ""
	if to < len(tools) {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, to)
	}
	return `{"tools":[` + strings.Join(tools[from:to], ",") + `]` + next + `}`
}

func (s *Server) call(msg Message, send func(string)) string {
	var args struct {
		ID, Until, Name, Text string
		Bytes, Die            int
		Result                json.RawMessage
	}
	_ = json.Unmarshal(msg.Params.Arguments, &args)
	switch name := msg.Params.Name; name {
	case "echo":
		return `{"content":[],"structuredContent":` + string(msg.Params.Arguments) + `}`
	case "raw":
		return string(args.Result)
	case "dump":
		escaped := quote(cmp.Or(args.Text, "x"))
		return `{"content":[{"type":"text","text":"` + strings.Repeat(escaped[1:len(escaped)-1], args.Bytes/max(1, len(args.Text))) + `"}]}`
	case "env":
		return text(os.Getenv(args.Name))
	case "grow":
		s.mu.Lock()
		s.grown = append(s.grown, args.Name)
		s.mu.Unlock()
		send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		return text("grown")
	case "read", "pay":
		ctx, cancel := context.WithCancel(context.Background())
		s.cancels.Store(string(msg.ID), cancel)
		line := name + " " + args.ID
		s.Note(line)
		if args.Die > 0 && len(slices.DeleteFunc(s.Ledger(), func(l string) bool { return l != line })) <= args.Die {
			os.Exit(3)
		}
		if args.Until != "" && !s.await(ctx, args.Until) {
			s.Note("stopped " + args.ID)
		}
		return `{"content":[],"structuredContent":{"` + strings.Replace(name, "pay", "paid", 1) + `":` + quote(args.ID) + `}}`
	default:
		return text(name)
	}
}

func (s *Server) await(ctx context.Context, file string) bool {
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(s.Dir, file)); err == nil {
			return true
		}
	}
	return false
}

// Note appends a line to the ledger.
func (s *Server) Note(line string) {
	file, err := os.OpenFile(filepath.Join(s.Dir, "ledger"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}

// Ledger returns the ledger's lines.
func (s *Server) Ledger() []string {
	data, _ := os.ReadFile(filepath.Join(s.Dir, "ledger"))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
}

func text(t string) string { return `{"content":[{"type":"text","text":` + quote(t) + `}]}` }

func quote(t string) string {
	data, _ := json.Marshal(t)
	return string(data)
}
