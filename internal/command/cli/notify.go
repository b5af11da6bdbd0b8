package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/notices"
	"github.com/fabricfleet/fabric/internal/command/runsource"
)

// secretVariable has no flag, since other users can read a command line.
const secretVariable = "FABRIC_WEBHOOK_SECRET"

func init() { register(newNotifyCommand) }

type notifyFlags struct {
	target
	config                    notices.Config
	webhook, secretFile, page string
	allTenants                bool
}

func newNotifyCommand() *cobra.Command {
	var f notifyFlags
	cmd := &cobra.Command{
		Use:     "notify",
		GroupID: groupRuns,
		Short:   "Post to a webhook when a run needs a person",
		Long: `Post a signed notice, with a link to the inbox, when a run has a call to decide or
ends with an effect in doubt. It starts with the runs that need someone already,
and goes on until it is stopped. Each notice is delivered at least once.

Notices follow Standard Webhooks. Give the secret, whsec_ and then base64, in
` + secretVariable + ` or in a file. To replace it, give the old and the new one
for a while, with a space between. Neither it nor the webhook's URL is logged.

A notice lists the first 50 calls that need a person, and a run gets another only
for a new call. --arguments adds each call's "args" and "reason", or "tooLarge" if
they pass 4 KiB. --all-tenants needs the nodes' key.

Anything but a 2xx within 20 s is tried again, after about a second and then twice
as long each time, up to five minutes. Retry-After is honoured up to the same limit.
Redirects are not followed, and a 410 ends the command.`,
		Example: `  fabric notify --webhook https://example.com/hooks/fabric --secret-file webhook.key \
    --ui https://fabric.example.com --state notices.json`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.webhook, "webhook", "", "post to this `URL`; if it holds a secret, FABRIC_WEBHOOK keeps it out of the process list")
	flags.StringVar(&f.secretFile, "secret-file", "", "sign with the secret in this `file`, and not with "+secretVariable)
	flags.StringVar(&f.page, "ui", "", "the `URL` at which people reach \"fabric ui\", for links")
	flags.StringVar(&f.config.StateFile, "state", "", "remember in this `file` what has been delivered, so that a restart does not repeat it")
	flags.BoolVar(&f.config.Arguments, "arguments", false, "send each call's arguments and reason too")
	flags.BoolVar(&f.allTenants, "all-tenants", false, "watch the runs of every tenant")
	f.addFlags(cmd)
	exclusive(cmd, "all-tenants", "tenant")
	return cmd
}

func (f *notifyFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.complete(cmd); err != nil {
		return err
	}
	return f.withSource(cmd, func(source *runsource.Source) error {
		if f.allTenants && source.Tenant() != "" {
			return errors.New("--all-tenants needs access to the nodes' NATS account; these credentials read one tenant's runs")
		}
		notef(cmd, "Watching the runs of %s.", searched(cmd))
		f.config.Source = source
		return notices.Run(cmd.Context(), f.config)
	})
}

func (f *notifyFlags) complete(cmd *cobra.Command) (err error) {
	secret, err := f.secret()
	if err != nil {
		return err
	}
	if f.config.Webhook, err = notices.NewWebhook(f.webhook, secret); err != nil {
		return err
	}
	// A token in the page's address would go out with every notice.
	if page, err := notices.ParseURL(f.page); err != nil {
		return fmt.Errorf("--ui %w", err)
	} else if f.config.Page = page; page.User != nil || page.Fragment != "" || page.RawQuery != "" {
		return errors.New("--ui must be the page's address alone, without a token, a password or a query")
	}
	if !f.allTenants {
		f.config.Tenant = f.tenant
	}
	if f.config.Logger = loggerFrom(cmd, slog.LevelInfo); f.json {
		f.config.Logger = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return f.checkExists()
}

func (f *notifyFlags) secret() (string, error) {
	if f.secretFile == "" {
		if secret := os.Getenv(secretVariable); secret != "" {
			return secret, nil
		}
		return "", errors.New("notices are signed, so set " + secretVariable + ", or give --secret-file")
	}
	content, err := os.ReadFile(f.secretFile)
	// The error leaves out the path, in case it is the secret itself.
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("cannot read --secret-file: %w", failed.Err)
	}
	return string(content), err
}
