package mcp

import (
	"errors"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
)

// ServerStatus is where one server of a Config stands.
type ServerStatus struct {
	// Name is the key of its entry.
	Name string
	// State is "ready", "starting", "needs login", "failed" or "off".
	State string
	// Reason says why it is not ready. Detail may hold paths and the server's stderr, and is not for a model.
	Reason, Detail string
	// Tools are granted. Hidden names those that the config takes away.
	Tools  []host.Tool
	Hidden []string
}

// Status returns where each server stands, with those that are off last.
func (s *Servers) Status() []ServerStatus {
	var all []ServerStatus
	for _, server := range s.servers {
		state := server.state.Load()
		status := ServerStatus{Name: server.name, State: "failed", Tools: state.tools, Hidden: state.hidden}
		switch {
		case state.session != nil:
			status.State = "ready"
		case state.failure == nil:
			status.State = "starting"
		case errors.Is(state.failure, errItself):
			status.State = "off"
		case needsLogin(state.failure):
			status.State = "needs login"
		}
		if state.failure != nil {
			status.Reason = state.failure.Error()
		}
		if failure, ok := errors.AsType[*mcpclient.Failure](state.failure); ok {
			status.Detail = failure.Detail
		}
		all = append(all, status)
	}
	for _, entry := range s.skipped {
		all = append(all, ServerStatus{Name: entry.name, State: "off", Reason: entry.reason})
	}
	return all
}
