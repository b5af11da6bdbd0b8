package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/command/ui"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/transport/httpguard"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

func init() { register(newUICommand) }

type uiCommand struct {
	target             target
	address, token, by string
}

func newUICommand() *cobra.Command {
	var c uiCommand
	cmd := &cobra.Command{
		Use:     "ui [FILE|-]",
		GroupID: groupRuns,
		Short:   "Serve a web page to find runs, step through them, approve and settle",
		Long: `Serve a web page to find runs, step through them, decide on approvals and settle
effects in doubt.

With FILE, it shows that export and needs no NATS. Otherwise it shows every tenant
that it can read, or only the one that --tenant names.`,
		Example: "  fabric ui\n  fabric ui refund-17.jsonl\n  FABRIC_HTTP_TOKEN=… fabric ui --server nats://fleet:4222 --http 0.0.0.0:8940",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	c.target.addFlags(cmd)
	addByFlag(cmd, &c.by)
	cmd.Flags().StringVar(&c.address, "http", "127.0.0.1:8940", "serve the page at this `address`; a port alone binds to loopback, and 0 picks a free one")
	cmd.Flags().StringVar(&c.token, "http-token", "", "require this `token`, as any address but loopback must; FABRIC_HTTP_TOKEN keeps it out of the process list")
	return cmd
}

func (c *uiCommand) run(cmd *cobra.Command, args []string) error {
	listener, err := httpguard.Listen(c.address, c.token)
	if err != nil {
		return fmt.Errorf("--http: %w; see --http and --http-token in \"%s --help\"", err, cmd.CommandPath())
	}
	defer listener.Close()
	config := ui.Config{Token: c.token, By: cmp.Or(c.by, userName()), Runtime: background(func() (kernel.Runtime, error) {
		return quickjs.New(quickjs.Config{CacheDir: cacheDir()})
	})}
	if len(args) == 1 {
		return c.serveExport(cmd, listener, config, args[0])
	}

	l, err := c.target.connect(cmd)
	if err != nil {
		return err
	}
	decider := &uiDecider{link: l, cmd: cmd, runtime: config.Runtime}
	defer decider.close()
	if config.Source, err = l.source(cmd, &c.target); err != nil {
		return err
	}
	if cmd.Flags().Changed("tenant") {
		config.Tenant = c.target.tenant
	}
	config.Label, config.Host = cmp.Or(broker.Redact(c.target.server), c.target.data, "local runs"), decider.host
	config.AttachCommand = func(tenant, run string) string {
		return spellCommand(cmd, "attach", run, readerFlags(cmd, tenant))
	}
	config.FinishCommand = func(header *events.Header) string { return finishCommand(cmd, header) }
	if c.token != "" {
		return c.serve(cmd, listener, config, "/")
	}
	// A program may have a tool that can send requests to loopback, and must not
	// approve its own calls with it.
	config.DecisionToken = rand.Text()
	return c.serve(cmd, listener, config, "/#token="+config.DecisionToken)
}

// readerFlags has no credentials, since whoever reads the page has their own.
func readerFlags(cmd *cobra.Command, tenant string) []string {
	options := givenFlags(cmd, []string{"server", "data"})
	if tenant != wire.DefaultTenant {
		options = append(options, "--tenant", tenant)
	}
	return options
}

// finishCommand spells the continuation of a run by its own program, or returns ""
// if a command line cannot carry the run's scope or payloads.
func finishCommand(cmd *cobra.Command, header *events.Header) string {
	const maxPayloadBytes = 2000
	target, size := readerFlags(cmd, header.Tenant), 0
	options := append([]string{"--continues=" + header.Run}, target...)
	if header.Conversation != "" {
		options = append(options, "--conversation="+header.Conversation)
	}
	for _, key := range slices.Sorted(maps.Keys(header.Payloads)) {
		value := header.Payloads[key]
		if size += len(key) + len(value); size > maxPayloadBytes || strings.Contains(key, "=") || strings.Contains(key+value, "\x00") {
			return ""
		}
		if strings.HasPrefix(value, "@") { // Alone, it would name a file.
			value = "@" + value
		}
		options = append(options, "--payload="+key+"="+value)
	}
	if len(header.Scope) > 0 {
		return ""
	}
	return spellCommand(cmd, "show", header.Run, append(target, "--source")) + " | " + cmd.Root().Name() + " run - " + shellWords(options)
}

func (c *uiCommand) serveExport(cmd *cobra.Command, listener net.Listener, config ui.Config, file string) (err error) {
	var j *forensics.Journal
	if file == "-" {
		j, err = forensics.ReadExport(cmd.InOrStdin())
		file = "stdin"
	} else {
		j, err = forensics.OpenExport(file)
	}
	if err != nil {
		return err
	}
	config.Source, config.Label = runsource.Export(j), filepath.Base(file)
	return c.serve(cmd, listener, config, "/run?"+url.Values{"tenant": {j.Record.Tenant}, "id": {j.Record.Run}}.Encode())
}

func (c *uiCommand) serve(cmd *cobra.Command, listener net.Listener, config ui.Config, path string) (err error) {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() { // A browser will not open it.
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if link := "http://" + address.String() + path; c.target.json {
		err = printJSON(cmd, map[string]string{"url": link})
	} else {
		err = printText(cmd, link)
		notef(cmd, "Open that in a browser. Ctrl-C stops the page.")
	}
	if err != nil {
		return err
	}
	server := &http.Server{Handler: ui.Handler(config), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	defer context.AfterFunc(cmd.Context(), func() { server.Close() })()
	if err := server.Serve(listener); cmd.Context().Err() == nil {
		return failure(err)
	}
	return nil
}

// uiDecider starts a data directory's node at the first decision, so that only
// looking at runs never moves one.
type uiDecider struct {
	cmd     *cobra.Command
	runtime func(context.Context) (kernel.Runtime, error)

	mu   sync.Mutex
	link *link
}

func (d *uiDecider) host(tenant string) (*host.Host, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.link.local && d.link.node == nil {
		if err := d.link.startNode(d.cmd, d.runtime); err != nil {
			return nil, err
		}
	}
	return host.New(d.link.conn, host.Config{Tenant: tenant})
}

func (d *uiDecider) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.link.close()
}
