package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/datadir"
)

// advice is a line to follow an error whose likely cause is a flag, or "".
func advice(cmd *cobra.Command, err error) string {
	switch {
	case errors.Is(err, runsource.ErrNotFound), errors.Is(err, host.ErrNotFound):
		return "Looked among the runs of " + searched(cmd) + "."
	case errors.Is(err, nats.ErrAuthorization):
		return "NATS refused the login. Check --token, --nkey or --creds, and that the tenant is not revoked."
	case errors.Is(err, nats.ErrPermissionViolation):
		return "Check that --tenant names the key's tenant, and that the key has the role for this command."
	}
	return ""
}

// searched names a command's tenant and target. A run that is not found is most
// often elsewhere, as in a terminal that lacks FABRIC_SERVER.
func searched(cmd *cobra.Command) string {
	value := func(name string) string {
		text, _ := cmd.Flags().GetString(name)
		return text
	}
	whose := "tenant " + value("tenant")
	if all, _ := cmd.Flags().GetBool("all-tenants"); all {
		whose = "any tenant"
	}
	if server := value("server"); server != "" {
		return fmt.Sprintf("%s at %s", whose, broker.Redact(server))
	}
	dir := value("data")
	if dir == "" {
		dir, _ = datadir.Default() // The command has opened it.
	}
	dir, _ = filepath.Abs(dir)
	return fmt.Sprintf("%s in the data directory %s", whose, dir)
}
