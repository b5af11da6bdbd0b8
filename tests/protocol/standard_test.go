package protocol_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/fabricfleet/fabric/host"
)

// standard is the host that README.md describes.
type standard struct {
	gate chan struct{}

	mu     sync.Mutex
	counts map[string]int
}

type arguments struct {
	Cents, Bytes int
	Known        bool
	Hook         string
}

func argumentsOf(call host.Call) (args arguments) {
	_ = json.Unmarshal(call.Args, &args) // Arguments that do not fit are zero.
	return args
}

func (s *standard) add(counter string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[counter]++
}

func (s *standard) count(counter string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[counter]
}

func gives(text string, err error) host.Handler {
	return func(context.Context, host.Call) (host.Output, error) { return host.Output{Text: text}, err }
}

func structured(value func(host.Call) any) host.Handler {
	return func(_ context.Context, call host.Call) (host.Output, error) {
		var data strings.Builder
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(value(call))
		return host.Output{JSON: []byte(data.String())}, err
	}
}

func (s *standard) config() host.Config {
	object := json.RawMessage(`{"type":"object"}`)
	tools := []host.Tool{
		{
			Name: "charge", OutputSchema: object,
			InputSchema: json.RawMessage(`{"type":"object","properties":{"cents":{"type":"integer"}},"required":["cents"]}`),
			Run:         structured(func(call host.Call) any { return map[string]int{"charged": argumentsOf(call).Cents} }),
		},
		{Name: "hold", Run: s.hold},
		{Name: "peek", Repeatable: true, Run: s.hold},
		{Name: "look", ReadAhead: true, Run: gives("seen", nil)},
		{Name: "echo", Repeatable: true, OutputSchema: object, Run: structured(func(call host.Call) any { return call.Args })},
		{Name: "whoami", Repeatable: true, OutputSchema: object, Run: structured(func(call host.Call) any {
			return map[string]any{"key": call.Key, "conversation": call.Conversation, "scope": call.Scope}
		})},
		{Name: "big", Run: func(_ context.Context, call host.Call) (host.Output, error) {
			return host.Output{Text: strings.Repeat("x", argumentsOf(call).Bytes)}, nil
		}},
		{Name: "picture", Repeatable: true, Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{Text: "a dot", Images: []host.Image{{MimeType: "image/png", Data: []byte{1, 2, 3}}}}, nil
		}},
		{Name: "decline", Run: gives("", errors.New("card declined"))},
		{Name: "mute", Run: gives("", errors.New(""))},
		{Name: "lost", Run: gives("", host.ErrInterrupted)},
		{Name: "refund", NeedsApproval: true, Run: gives("refunded", nil)},
		{Name: "pay", Run: gives("paid", nil), Recover: s.recoverPayment},
	}
	config := host.Config{Hooks: []host.Hook{s.hook}}
	for _, tool := range tools {
		config.Allowlist = append(config.Allowlist, tool.Name)
	}
	config.Tools = s.counted(append(tools, host.Tool{Name: "hidden", Run: gives("secret", nil)}))
	config.Providers = []host.Provider{{Name: "notes", Actions: s.counted([]host.Tool{
		{Name: "add", Run: gives("", nil)},
		{Name: "refuse", Run: gives("", host.Refuse("notes are read-only"))},
		{Name: "break", Run: gives("", errors.New("open /srv/notes: no space"))},
	})}}
	return config
}

func (s *standard) counted(tools []host.Tool) []host.Tool {
	for i, tool := range tools {
		tools[i].Run = func(ctx context.Context, call host.Call) (host.Output, error) {
			s.add(call.Name)
			return tool.Run(ctx, call)
		}
	}
	return tools
}

func (s *standard) hold(ctx context.Context, _ host.Call) (host.Output, error) {
	select {
	case <-s.gate:
		return host.Output{Text: "released"}, nil
	case <-ctx.Done():
		s.add("stopped")
		return host.Output{}, ctx.Err()
	}
}

func (s *standard) recoverPayment(_ context.Context, call host.Call) (host.Output, error) {
	s.add("recover")
	if !argumentsOf(call).Known {
		return host.Output{}, errors.New("no record")
	}
	return host.Output{Text: "recovered " + call.Key}, nil
}

func (s *standard) hook(_ context.Context, call host.Call) error {
	s.add("hook")
	switch argumentsOf(call).Hook {
	case "refuse":
		return host.Refuse("not for you")
	case "approve":
		return host.RequireApproval("a large sum")
	case "slow":
		<-s.gate
	case "break":
		return errors.New("dial 10.0.0.7: refused")
	}
	return nil
}
