package cli

import (
	"sync"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/mcp"
)

// session is a host, with the fleet that it submits to and the servers of its tools.
type session struct {
	*link
	host  *host.Host
	tools *mcp.Servers
}

// openSession returns once there is a node. The MCP servers may still be
// starting, so the host has no tools yet: see grants.awaitTools.
func openSession(cmd *cobra.Command, t *target, g *grants) (*session, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	config, err := g.hostConfig(cmd, t.tenant)
	if err != nil {
		return nil, err
	}
	s := &session{}
	if s.tools, err = g.startServers(cmd); err != nil {
		return nil, err
	}
	if s.link, err = t.connectWithNode(cmd); err == nil {
		s.host, err = host.New(s.conn, config)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// openBareSession is for commands that act on a run and serve none of its calls.
func openBareSession(cmd *cobra.Command, t *target) (*session, error) {
	return openSession(cmd, t, &grants{limits: *host.DefaultLimits()})
}

// close lets running effects report their results before it stops their servers.
func (s *session) close() {
	if s.host != nil {
		_ = s.host.Close() // An effect that is cut off shows in its run's outcome.
	}
	var closing sync.WaitGroup
	closing.Go(s.tools.Close)
	if s.link != nil {
		s.link.close()
	}
	closing.Wait()
}
