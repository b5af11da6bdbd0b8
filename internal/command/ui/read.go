package ui

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// recentFor bounds how long a purged run can stay in this process.
const recentFor = 30 * time.Second

type readRun struct {
	journal  *forensics.Journal
	timeline *timeline.Timeline
}

// recentRun keeps the run that was read last, for the requests that follow.
type recentRun struct {
	mu     sync.Mutex
	run    *readRun
	expiry *time.Timer
}

func (c *recentRun) get() *readRun {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.run
}

func (c *recentRun) set(run *readRun) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expiry != nil {
		c.expiry.Stop()
	}
	if c.run = run; run != nil {
		c.expiry = time.AfterFunc(recentFor, func() { c.set(nil) })
	}
}

// read returns the run that a request names. A request that gives the hash of
// the last commit that it knows may be served from memory.
func (s *server) read(r *http.Request) (*readRun, error) {
	query := r.URL.Query()
	tenant, err := s.tenant(query.Get("tenant"))
	if err != nil {
		return nil, err
	}
	tenant, id := cmp.Or(tenant, wire.DefaultTenant), query.Get("id")
	if run := s.recent.get(); run != nil && query.Has("hash") {
		if t := run.timeline; t.Tenant == tenant && t.Run == id && t.Hash == query.Get("hash") {
			return run, nil
		}
	}
	j, err := s.Source.Read(r.Context(), tenant, id)
	if err != nil {
		return nil, err
	}
	run := &readRun{j, timeline.Build(j)}
	// The header's hash of the catalog is a link of the chain too.
	if catalog := j.Record.Catalog; j.Header != nil && catalog != nil && events.Hash(catalog) != j.Header.Catalog {
		run.timeline.Damage = &timeline.Damage{Commit: 1, Event: 1, Problem: "its catalog of tools is not the one that the header names"}
	}
	s.recent.set(run)
	return run, nil
}

func (s *server) export(w http.ResponseWriter, r *http.Request) {
	run, err := s.read(r)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	_ = run.journal.Export(w) // A file that is cut short lacks its seal, and says so when opened.
}
