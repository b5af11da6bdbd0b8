package mcp

import (
	"os"
	"strings"
	"time"
)

const tendTicketsEvery = 24 * time.Hour

// tendUncollected looks after the runs that clients were told would go on, since
// nobody may ask for one that sleeps for weeks.
func (g *Gateway) tendUncollected() {
	// A tool that is not listed yet would be refused.
	for ok := g.servers.Wait(g.life, "") == nil; ok; ok = pause(g.life, tendTicketsEvery, nil) {
		g.tendTickets()
	}
}

func (g *Gateway) tendTickets() {
	files, _ := os.ReadDir(g.tickets.dir) // The first request reports any trouble.
	for _, file := range files {
		_, id, _ := strings.Cut(file.Name(), ".")
		info, err := file.Info()
		// Only a run whose ID its client was given has a ticket that lasts longer.
		if err != nil || time.Until(info.ModTime()) <= resumeWindow {
			continue
		}
		if err := g.tendTicket(file.Name(), id); err != nil && g.life.Err() == nil {
			g.log.Warn("an unfinished run cannot be followed", "run", id, "error", err)
		}
	}
}

// tendTicket makes the ticket outlast the run's present wait. It serves only a run of the
// gateway's named conversation, since any other may be meant for another folder or other approvals.
func (g *Gateway) tendTicket(file, id string) error {
	result, err := g.host.Status(g.life, id)
	if err != nil || result.Status.Ended() {
		return err
	}
	ticket, err := g.tickets.take(file, id)
	if ticket == nil { // A request is serving it.
		return err
	}
	defer ticket.release()
	if g.inherits(id) {
		g.follow(id)
	}
	return ticket.extend(collectTime(result))
}

func (g *Gateway) inherits(id string) bool {
	return g.options.Conversation != "" && conversationOf(id) == g.clients.conversationNamed(g.options.Conversation)
}
