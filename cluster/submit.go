package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/actors"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

const (
	maxCatalogBytes  = 32 << 20
	maxToolNameChars = 200
	// maxLabelBytes bounds a run's scope, which travels with every call, and
	// likewise its trace context and the keys of its payloads.
	maxLabelBytes = 64 << 10
)

// A bound in the pattern would copy the class 200 times, at each start of the process.
var toolNamePattern = regexp.MustCompile(`^[^\p{C}]+$`)

func (n *Node) submit(ctx context.Context, c call) error {
	done, err := n.traffic.awaitTurn(ctx, c)
	if err != nil {
		return err
	}
	defer done()
	var submit wire.Submit
	if err := n.decode(ctx, c, &submit); errors.Is(err, natswire.ErrMalformed) {
		return err
	} else if err != nil { // Nothing was stored, which "unavailable" would leave in doubt.
		return &wire.Error{Code: wire.CodeBusy, Message: "the node could not fetch the submission's parts in time"}
	}
	for _, need := range submit.Needs {
		if need != wire.NeedsRepair && need != wire.NeedsWaits && need != wire.NeedsCaps {
			return &wire.Error{Code: wire.CodeUnsupported, Message: fmt.Sprintf("this node does not have the feature %.40q", need)}
		}
	}
	submit.ID = cmp.Or(submit.ID, submit.Run)
	defaults := events.DefaultSettings()
	submit.Settings.ToolName = cmp.Or(submit.Settings.ToolName, defaults.ToolName)
	submit.Settings.Limits = fillLimits(submit.Settings.Limits, defaults.Limits)
	if err := n.checkSubmission(&submit); err != nil {
		return invalid(err)
	}

	err = n.start(ctx, c, &submit)
	if err == nil {
		return nil
	}
	// A repeat needs no room, so it is served by a node that has none.
	if !errors.Is(err, placement.ErrExists) && !errors.Is(err, placement.ErrBusy) && !errors.Is(err, journal.ErrFull) {
		return err
	}
	repeatErr := n.repeat(ctx, c, &submit)
	if errors.Is(repeatErr, journal.ErrNotFound) {
		return err
	}
	return repeatErr
}

func (n *Node) checkSubmission(submit *wire.Submit) error {
	ceilings := namedLimits(n.config.Ceilings)
	for i, limit := range namedLimits(submit.Settings.Limits) {
		if limit.value < 0 {
			return fmt.Errorf("%s must be positive, not %d", limit.name, limit.value)
		}
		if limit.value > ceilings[i].value {
			return fmt.Errorf("%s is %d, and this fleet's ceiling is %d", limit.name, limit.value, ceilings[i].value)
		}
	}
	if err := checkToolName(submit.Settings.ToolName); err != nil {
		return err
	}
	if submit.Conversation != "" {
		if err := wire.CheckID("conversation ID", submit.Conversation); err != nil {
			return err
		}
	}
	payloadKeys, payloads := sizes(submit.Payloads)
	scopeKeys, scope := sizes(submit.Scope)
	traceKeys, trace := sizes(submit.Trace)
	for _, size := range []struct {
		what         string
		bytes, limit int
	}{
		{"the program has", len(submit.Code), events.MaxCodeBytes},
		{"the payloads have", payloads, events.MaxPayloadBytes},
		{"the payloads' keys have", payloadKeys, maxLabelBytes},
		{"the scope has", scopeKeys + scope, maxLabelBytes},
		{"the trace context has", traceKeys + trace, maxLabelBytes},
		{"the allowlist's digest has", len(submit.Settings.Allowlist), maxByBytes},
		{"the catalog has", len(submit.Catalog), maxCatalogBytes},
	} {
		if size.bytes > size.limit {
			return fmt.Errorf("%s %d bytes, and the limit is %d", size.what, size.bytes, size.limit)
		}
	}
	return errors.Join(wire.CheckID("run ID", submit.ID), checkHost(submit.Host), n.checkPolicy(submit))
}

func checkToolName(name string) error {
	if utf8.RuneCountInString(name) > maxToolNameChars || !toolNamePattern.MatchString(name) {
		return fmt.Errorf("toolName must be 1 to %d characters, none of them a control character", maxToolNameChars)
	}
	return nil
}

func (n *Node) checkPolicy(submit *wire.Submit) error {
	switch policy, ceiling := submit.Policy, n.config.MaxWaitCeiling.Milliseconds(); {
	case policy.MaxWaitMS < 0:
		return fmt.Errorf("maxWaitMs must not be negative, and is %d", policy.MaxWaitMS)
	case policy.MaxWaitMS > ceiling:
		return fmt.Errorf("maxWaitMs is %d, and this fleet's ceiling is %d", policy.MaxWaitMS, ceiling)
	case policy.Guard && submit.Conversation == "":
		return errors.New("the guard needs a conversation to watch")
	case submit.Continues != "" && submit.Continues == submit.ID:
		return errors.New("a run cannot continue itself; give the continuation a new ID")
	}
	return errors.Join(checkLength("list in \"again\"", strings.Join(submit.Again, " "), maxLabelBytes), caps.Check(submit.Policy.Caps))
}

func sizes(texts map[string]string) (keys, values int) {
	for key, value := range texts {
		keys, values = keys+len(key), values+len(value)
	}
	return keys, values
}

// start stores a new run's header and replies. It runs it here if there is room.
func (n *Node) start(ctx context.Context, c call, submit *wire.Submit) error {
	_, payloads := sizes(submit.Payloads)
	stored, err := n.shares.Admit(ctx, journal.Key{Tenant: c.tenant, Run: submit.ID}, int64(len(submit.Code)+payloads+len(submit.Catalog)))
	if err != nil {
		return err
	}
	defer stored()
	catalog, err := n.catalogOf(ctx, c.tenant, submit)
	if err != nil {
		return err
	}
	if submit.Policy.Caps, err = caps.Resolve(submit.Policy.Caps, catalog); err != nil {
		return invalid(err)
	}
	header := &events.Header{
		Format: events.Format, Engine: n.config.Runtime.Engine(), Tenant: c.tenant, Run: submit.ID,
		Seed: rand.Text(), KeyPrefix: rand.Text(), Digest: submit.Digest(), Content: submit.Content, Catalog: catalog.Digest(),
		Host: submit.Host.Instance, Pool: submit.Host.Pool, Policy: submit.Policy, Trace: submit.Trace,
	}
	refusal, err := n.joinChain(ctx, header)
	if refusal != nil {
		state := wire.State{ID: submit.ID, Status: refusal.Status, Text: refusal.Text}
		if n.reply(c, state); c.msg.Reply == "" {
			n.actors.Announce(c.tenant, &state)
		}
	}
	if refusal != nil || err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	state, err := n.actors.Submit(actors.Submission{Open: owner.Open{Header: header, Host: submit.Host}, Catalog: catalog, Deadline: deadline})
	if err == nil {
		n.reply(c, state)
	}
	if c.msg.Reply != "" || !errors.Is(err, placement.ErrBusy) {
		return err
	}
	// Nobody would hear "busy", so the run waits in the queue instead.
	_, err = n.store.Append(ctx, journal.Key{Tenant: c.tenant, Run: submit.ID}, 0, events.Commit{
		Number: 1, Writer: n.writer, Events: []events.Event{owner.HeaderEvent(header, time.Now().UnixMilli())},
	})
	if errors.Is(err, journal.ErrFenced) {
		return placement.ErrExists
	}
	return err
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (n *Node) catalogOf(ctx context.Context, tenant string, submit *wire.Submit) (catalog *section.Catalog, err error) {
	switch digest := submit.CatalogDigest; {
	case digest != "" && !digestPattern.MatchString(digest):
		return nil, invalid(errors.New("catalogDigest must be a SHA-256 in lower-case hex"))
	case submit.Catalog != nil:
		if catalog, err = section.Parse(submit.Catalog); err != nil {
			return nil, invalid(err)
		}
		if digest != "" && digest != catalog.Digest() {
			return nil, invalid(errors.New("catalogDigest is not the SHA-256 of the catalog's bytes"))
		}
	case digest != "":
		if catalog, err = n.catalogs.Load(ctx, tenant, digest); errors.Is(err, journal.ErrNotFound) {
			return nil, &wire.Error{Code: wire.CodeNeedCatalog, Message: "the fleet does not hold this catalog; submit again with it"}
		}
	default:
		catalog, err = section.NewCatalog(nil, nil)
	}
	if err != nil {
		return nil, err
	}
	return catalog, n.catalogs.Keep(ctx, tenant, catalog)
}

// repeat attaches to the run that has the submission's ID, if it has the same content.
func (n *Node) repeat(ctx context.Context, c call, submit *wire.Submit) error {
	key := journal.Key{Tenant: c.tenant, Run: submit.ID}
	first, err := n.store.First(ctx, key)
	if _, damaged := errors.AsType[*events.DamageError](err); err != nil && !damaged {
		return err
	}
	// Without a header there is nothing to compare, and the run's owner refuses it.
	if header := first.Header(); header == nil || sameContent(header, submit) {
		attach := &wire.Attach{ID: submit.ID, Host: submit.Host}
		return n.route(ctx, owner.Request{Tenant: c.tenant, Run: submit.ID, Attach: attach, ReplyTo: c.msg.Reply})
	}

	history, err := n.readLedger(ctx, key)
	if err != nil {
		return err
	}
	stop := kernel.Refused(submit.Settings, difference(history.Ledger.Header.Content, submit.Content))
	n.reply(c, wire.State{ID: submit.ID, Status: events.StatusRefused, Text: history.Ledger.Outcome(stop).Text})
	return nil
}

// sameContent lets a submission find a run in format 1 that has no conversation, since
// the host that started it may have been upgraded to one that sets one.
func sameContent(header *events.Header, submit *wire.Submit) bool {
	content := submit.Content
	if header.Format == 1 && header.Conversation == "" && submit.Policy.OfferContinues {
		content.Conversation = ""
	}
	return header.Digest == content.Digest()
}

func difference(recorded, given events.Content) string {
	what := "conversation or scope differs"
	switch {
	case recorded.Code != given.Code:
		what = "program differs"
	case !maps.Equal(recorded.Payloads, given.Payloads):
		what = "payloads differ"
	case recorded.Continues != given.Continues || !slices.Equal(recorded.Again, given.Again):
		what = "run to continue, or the list in \"again\", differs"
	case recorded.Settings != given.Settings:
		what = "settings differ"
	}
	return "the " + what + " from what this run's ID was first submitted with"
}
