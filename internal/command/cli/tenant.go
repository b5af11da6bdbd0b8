package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

func init() { register(newTenantCommand) }

type tenantFlags struct {
	dir  tenants.Directory
	json bool
}

// tenantKeys is a tenant as --json prints it. Keys are paths, by role.
type tenantKeys struct {
	Tenant string                  `json:"tenant"`
	Keys   map[tenants.Role]string `json:"keys"`
}

func newTenantCommand() *cobra.Command {
	var f tenantFlags
	cmd := &cobra.Command{
		Use:     "tenant",
		GroupID: groupFleet,
		Short:   "Add, revoke and list the tenants of a fleet",
		Long: `Keep a directory of NATS accounts and keys, in which each tenant reaches only its own runs.

Give its tenants.conf to every node with --tenants. Changes apply without a restart.`,
		Example: `  fabric tenant add acme
  fabric node --tenants tenants/tenants.conf
  fabric run job.ts --server nats://127.0.0.1:4222 --tenant acme --nkey tenants/acme/host.nk`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar((*string)(&f.dir), "tenants-dir", "tenants", "the `directory` of accounts and keys")
	cmd.PersistentFlags().BoolVar(&f.json, "json", false, "print JSON")
	_ = cmd.MarkPersistentFlagDirname("tenants-dir")
	cmd.AddCommand(
		&cobra.Command{
			Use: "add NAME", Short: "Give a new tenant an account, and keys for hosts, approvers and admins",
			Example: "  fabric tenant add acme", Args: oneArgument("a tenant's name"), RunE: f.add,
		},
		&cobra.Command{
			Use: "revoke NAME", Short: "Remove a tenant's account and keys, and keep its runs",
			Example: "  fabric tenant revoke acme", Args: oneArgument("a tenant's name"), RunE: f.revoke,
		},
		&cobra.Command{
			Use: "list", Short: "List the tenants",
			Example: "  fabric tenant list --json", Args: cobra.NoArgs, RunE: f.list,
		},
	)
	return cmd
}

func (f *tenantFlags) add(cmd *cobra.Command, args []string) error {
	if err := f.dir.Add(args[0]); err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd, f.keys(args[0]))
	}
	notef(cmd, "Added %s to %s. Its secret keys, for --nkey:", args[0], f.dir.ConfigFile())
	var lines []string
	for _, role := range tenants.Roles {
		lines = append(lines, fmt.Sprintf("%-8s  %s", role, f.dir.Key(args[0], role)))
	}
	return printText(cmd, strings.Join(lines, "\n"))
}

func (f *tenantFlags) revoke(cmd *cobra.Command, args []string) error {
	if err := f.dir.Revoke(args[0]); err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd, map[string]string{"revoked": args[0]})
	}
	notef(cmd, "Removed %s from %s. Each server disconnects it on loading that file.", args[0], f.dir.ConfigFile())
	return nil
}

func (f *tenantFlags) list(cmd *cobra.Command, _ []string) error {
	names, err := f.dir.List()
	if err != nil {
		return err
	}
	if f.json {
		all := []tenantKeys{}
		for _, name := range names {
			all = append(all, f.keys(name))
		}
		return printJSON(cmd, all)
	}
	if len(names) == 0 {
		return nil
	}
	return printText(cmd, strings.Join(names, "\n"))
}

func (f *tenantFlags) keys(tenant string) tenantKeys {
	keys := tenantKeys{tenant, map[tenants.Role]string{}}
	for _, role := range tenants.Roles {
		keys.Keys[role] = f.dir.Key(tenant, role)
	}
	return keys
}
