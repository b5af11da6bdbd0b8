package mcp

import (
	"os"
	"strings"
	"time"
)

// inheritRuns serves the runs that an earlier gateway promised would go on, since
// nobody may ever ask for one that sleeps for days. Only a named conversation has
// an heir: any other gateway may have another folder or other approvals.
func (g *Gateway) inheritRuns() {
	// A tool that is not listed yet would be refused.
	if g.options.Conversation == "" || g.servers.Wait(g.life, "") != nil {
		return
	}
	files, _ := os.ReadDir(g.tickets.dir) // The first request reports any trouble.
	for _, file := range files {
		_, id, _ := strings.Cut(file.Name(), ".")
		info, err := file.Info()
		// Only a run whose ID its client was given has a ticket that lasts longer.
		if err != nil || time.Until(info.ModTime()) <= resumeWindow || conversationOf(id) != g.clients.conversationNamed(g.options.Conversation) {
			continue
		}
		if err := g.inherit(file.Name(), id); err != nil && g.life.Err() == nil {
			g.log.Warn("an unfinished run cannot be followed", "run", id, "error", err)
		}
	}
}

func (g *Gateway) inherit(file, id string) error {
	result, err := g.host.Status(g.life, id)
	if err != nil || result.Status.Ended() {
		return err
	}
	ticket, err := g.tickets.take(file, id)
	if ticket == nil { // A request is serving it.
		return err
	}
	defer ticket.release()
	g.follow(id)
	return ticket.extend(collectTime(result))
}
