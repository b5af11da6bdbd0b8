package mcp

import (
	"context"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
)

const (
	// relistPause keeps a flood of list-changed notices from becoming a busy loop.
	relistPause = 50 * time.Millisecond
	// An expired list is renewed when it is needed, which waits for relistPatience.
	// Otherwise it is renewed at most once in idleRelistDelay.
	relistPatience  = 2 * time.Second
	idleRelistDelay = time.Minute
)

func (s *server) relist(ctx context.Context, session *mcpclient.Session) {
	bounded, cancel := context.WithTimeout(ctx, s.policy.startTimeout)
	defer cancel()
	if listing, err := session.Tools(bounded); err == nil {
		s.update(func(state *serverState) {
			s.adopt(state, listing.Tools)
			state.expires = expiryOf(listing.Life)
		})
	} else if ctx.Err() == nil {
		s.warn("an MCP server did not list its changed tools, and keeps the old ones", err)
		s.update(func(state *serverState) { state.expires = expiryOf(startPatience) })
	}
}

func expiryOf(life time.Duration) time.Time {
	if life == 0 {
		return time.Time{}
	}
	return time.Now().Add(life)
}

// freshen renews the list of tools if it has expired.
func (s *server) freshen(ctx context.Context) {
	state := s.state.Load()
	if state.session != nil && !state.expires.IsZero() && time.Now().After(state.expires) {
		nudge(s.stale)
		pause(ctx, relistPatience, state.replaced)
	}
}

func freshen(ctx context.Context, servers []*server) {
	var renewing sync.WaitGroup
	for _, server := range servers {
		renewing.Go(func() { server.freshen(ctx) })
	}
	renewing.Wait()
}
