package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/mcp"
)

// loginTime is how long a person has to log in.
const loginTime = 10 * time.Minute

func init() {
	register(newLoginCommand)
	register(newLogoutCommand)
}

func newLoginCommand() *cobra.Command {
	var (
		config    serverConfig
		noBrowser bool
	)
	cmd := &cobra.Command{
		Use:     "login SERVER",
		GroupID: groupPrograms,
		Short:   "Log in to a remote MCP server",
		Long: `Log in to a remote MCP server of the config, with OAuth. It opens the browser, or
the program that BROWSER names. Commands that are already running use the login at once.`,
		Example: "  fabric login billing --mcp servers.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, err := config.require()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), loginTime, fmt.Errorf("it had %s", loginTime))
			defer cancel()
			pasted, visited := make(chan string, 1), false
			err = servers.Login(ctx, args[0], mcp.LoginOptions{Options: config.options(cmd), Pasted: pasted, Visit: func(address string) {
				visited = true
				notef(cmd, "Log in at this address:\n\n  %s\n\nIf the browser is on another machine, paste here the address at which it ends.", address)
				go readFirstLine(cmd.InOrStdin(), pasted)
				if !noBrowser {
					openBrowser(address)
				}
			}})
			if err != nil && visited {
				return failure(err)
			} else if err != nil {
				return err
			}
			return printText(cmd, fmt.Sprintf("Logged in to %s.", args[0]))
		},
	}
	config.addFlags(cmd, "the config `file` that lists the server")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}

func readFirstLine(in io.Reader, into chan<- string) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		if strings.TrimSpace(lines.Text()) != "" {
			into <- lines.Text()
			return
		}
	}
}

// openBrowser may fail in silence, since the address has been printed.
func openBrowser(address string) {
	command := []string{"xdg-open"}
	switch chosen := os.Getenv("BROWSER"); {
	case strings.TrimSpace(chosen) != "":
		if command = strings.Fields(chosen); isProgram(chosen) {
			command = []string{chosen}
		}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	browser := exec.Command(command[0], append(command[1:], address)...)
	go func() { _ = browser.Run() }()
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func newLogoutCommand() *cobra.Command {
	var config serverConfig
	cmd := &cobra.Command{
		Use:     "logout SERVER",
		GroupID: groupPrograms,
		Short:   "Forget the login to a remote MCP server, and revoke its tokens",
		Example: "  fabric logout billing --mcp servers.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, err := config.require()
			if err != nil {
				return err
			}
			switch existed, err := servers.Logout(cmd.Context(), args[0], config.options(cmd)); {
			case err != nil && existed:
				return failure(err)
			case err != nil:
				return err
			case !existed:
				return printText(cmd, fmt.Sprintf("There was no login to %s.", args[0]))
			}
			return printText(cmd, fmt.Sprintf("Logged out of %s.", args[0]))
		},
	}
	config.addFlags(cmd, "the config `file` that lists the server")
	return cmd
}
