package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/datadir"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/mcp"
)

func init() { register(newMCPCommand) }

const defaultMaxTimeout = 10 * time.Minute

type mcpCommand struct {
	target  target
	grants  grants
	address string
	token   string
	options mcp.GatewayOptions
}

func newMCPCommand() *cobra.Command {
	var c mcpCommand
	cmd := &cobra.Command{
		Use:     "mcp",
		GroupID: groupPrograms,
		Short:   "Offer fabric_exec to an MCP client, in front of its other servers",
		Long: "Offer fabric_exec to an MCP client, in front of its other servers.\n\n" +
			"If the gateway dies in mid-run, the same program sent again within an hour resumes that run.",
		Example: "  fabric mcp --mcp servers.json\n  fabric mcp --mcp servers.json --http 8931",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	c.target.addFlags(cmd)
	c.grants.addFlags(cmd)
	c.grants.addBudgetFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.address, "http", "", "serve streamable HTTP at this `address` instead of stdio; a port alone binds to loopback")
	flags.StringVar(&c.token, "http-token", "", "require this bearer `token`, as any address but loopback must; FABRIC_HTTP_TOKEN keeps it out of the process list")
	flags.BoolVar(&c.options.NoElicitation, "no-elicitation", false, "never ask the client's user to approve a call")
	flags.DurationVar(&c.options.AnswerWithin, "answer-within", 45*time.Second, "after this long, tell the client how to collect the result of a run that goes on")
	flags.DurationVar(&c.options.MaxTimeout, "max-timeout", 0, "the most time that a model may ask for a run (default 10m, or none beyond a given --timeout)")
	flags.StringVar(&c.options.Conversation, "conversation", "", "keep one conversation under this `name`, through restarts, instead of one for each connection")
	return cmd
}

func (c *mcpCommand) run(cmd *cobra.Command) error {
	if mcp.Nested() && c.address == "" {
		return mcp.DeclineNested(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), releaseVersion())
	}
	if mcp.Nested() {
		return errors.New("this is Fabric itself, started as one of Fabric's MCP servers; remove it from that config")
	}
	err := c.checkTimes(cmd)
	if err != nil {
		return err
	}
	if c.options.StateDir, err = c.stateDir(); err != nil {
		return err
	}
	var listener net.Listener
	if c.address != "" {
		if listener, err = mcp.Listen(c.address, c.token); err != nil {
			return fmt.Errorf("--http: %w; see --http and --http-token in \"%s --help\"", err, cmd.CommandPath())
		}
		defer listener.Close()
	}
	c.grants.offerContinues = true
	s, err := openSession(cmd, &c.target, &c.grants)
	if err != nil {
		return err
	}
	defer s.close()
	gateway, err := mcp.NewGateway(s.host, s.tools, c.options)
	if err != nil {
		return err
	}
	defer gateway.Close()

	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	misnamed := make(chan error, 1)
	go func() {
		if err := c.checkNames(cmd, s.tools); err != nil {
			misnamed <- err
			stop()
		}
	}()
	if listener == nil {
		err = gateway.ServeStdio(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
	} else {
		notef(cmd, "Serving MCP at http://%s/mcp", listener.Addr())
		if c.grants.guard && c.options.Conversation == "" {
			notef(cmd, "The guard covers a client without a session only if it sends the header Fabric-Conversation.")
		}
		err = c.serveHTTP(ctx, gateway, listener)
	}
	switch {
	case len(misnamed) > 0:
		return <-misnamed
	case err != nil:
		return failure(err)
	}
	return nil
}

// checkTimes also gives --max-timeout its default. A --timeout that was given is a limit that its user meant.
func (c *mcpCommand) checkTimes(cmd *cobra.Command) error {
	flags, timeout := cmd.Flags(), c.grants.limits.Timeout
	switch {
	case c.options.AnswerWithin <= 0:
		return fmt.Errorf("--answer-within must be positive, not %s", c.options.AnswerWithin)
	case flags.Changed("max-timeout") && c.options.MaxTimeout < timeout:
		return fmt.Errorf("--max-timeout must be at least --timeout, which is %s", timeout)
	case !flags.Changed("max-timeout") && !flags.Changed("timeout"):
		c.options.MaxTimeout = defaultMaxTimeout
	}
	return nil
}

// checkNames fails if --require-approval or a cap names a tool that no server has. While
// a server is down, the tool may be its.
func (c *mcpCommand) checkNames(cmd *cobra.Command, servers *mcp.Servers) error {
	if _, err := c.grants.awaitTools(cmd, servers, ""); err == nil || cmd.Context().Err() != nil {
		return nil
	}
	return errors.Join(servers.CheckCaps(), c.grants.misnamedApproval())
}

func (c *mcpCommand) serveHTTP(ctx context.Context, gateway *mcp.Gateway, listener net.Listener) error {
	server := &http.Server{Handler: gateway.Handler(c.token), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	gateway.Close()
	return server.Close()
}

// stateDir is shared by exactly the gateways with one fleet, tenant and config
// file, so that none resumes a run against other servers.
func (c *mcpCommand) stateDir() (string, error) {
	base, config := c.target.data, c.grants.mcpConfig
	var err error
	if base == "" {
		if base, err = datadir.Default(); err != nil {
			return "", err
		}
	}
	if config != "" {
		if config, err = filepath.Abs(config); err != nil {
			return "", err
		}
	}
	key := events.Hash(plainjson.MustMarshal([]string{broker.Redact(c.target.server), c.target.tenant, config}))
	return filepath.Join(base, "mcp", key[:16]), nil
}
