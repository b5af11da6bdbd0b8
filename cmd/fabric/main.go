// Command fabric runs programs, serves them to MCP clients, inspects their
// journals, and runs nodes. See "fabric help".
package main

import (
	"os"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

func main() {
	os.Exit(cli.Execute(cli.Root()))
}
