//go:build external

package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
	"github.com/fabricfleet/fabric/mcp"
)

// The conformance suite starts the test binary as its client, with this variable set.
const scenarioVariable = "MCP_CONFORMANCE_SCENARIO"

func init() {
	if scenario := os.Getenv(scenarioVariable); scenario != "" {
		if err := playClient(scenario, os.Args[len(os.Args)-1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// The manual says why.
var skippedScenarios = []string{"elicitation-sep1034-client-defaults", "auth/cross-app-access-complete-flow"}

func TestTheConformanceSuitesClientScenarios(t *testing.T) {
	w := newWorkspace(t)
	w.reference("everything")
	conformance := func(args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "node", append([]string{
			"node_modules/@modelcontextprotocol/conformance/dist/index.js", "client", "--command", w.binary(), "--timeout", "120000",
		}, args...)...)
		cmd.Env = append(os.Environ(), "FABRIC_LOGINS="+t.TempDir())
		return cmd.CombinedOutput()
	}
	output, _ := conformance("--suite", "all") // It counts the skipped as failed.
	results := regexp.MustCompile(`(?m)^(\S) (\S+): \d+ passed, (.*)$`).FindAllStringSubmatch(string(output), -1)
	if len(results) != 26 {
		t.Fatalf("%d scenarios ran:\n%s", len(results), output)
	}
	for _, result := range results {
		name, passed := result[2], result[1] == "✓" && result[3] == "0 failed"
		// It times a reconnection, which the other scenarios can delay.
		for try := 0; name == "sse-retry" && !passed && try < 3; try++ {
			_, err := conformance("--scenario", name)
			passed = err == nil
		}
		if passed == slices.Contains(skippedScenarios, name) {
			t.Errorf("unexpected: %s\n%s", result[0], output)
		}
	}
}

// playClient calls every tool, as a user would who logs in when told to, twice at most.
func playClient(scenario, url string) error {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Key    string `json:"private_key_pem"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
	settings := object{"clientId": given.ID, "clientSecret": given.Secret, "privateKey": given.Key, "clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
	if strings.Contains(scenario, "client-credentials") {
		settings["grant"] = "client_credentials"
	}
	config, err := mcp.ParseConfig(mcptest.Config(object{"s": object{"url": url, "oauth": settings}}))
	if err != nil {
		return err
	}
	ctx, options := context.Background(), mcp.Options{LoginDir: os.Getenv("FABRIC_LOGINS"), Logger: slog.Default()}
	for logins := 0; ; logins++ {
		if err := callEveryTool(ctx, config, options); err == nil || logins == 2 || !strings.Contains(err.Error(), "fabric login") {
			return err
		}
		if err := config.Login(ctx, "s", mcp.LoginOptions{Options: options, Visit: func(address string) {
			go func() {
				if response, err := http.Get(address); err == nil {
					_ = response.Body.Close()
				}
			}()
		}}); err != nil {
			return err
		}
	}
}

func callEveryTool(ctx context.Context, config *mcp.Config, options mcp.Options) error {
	servers := mcp.Start(config, options)
	defer servers.Close()
	failures := append([]error{servers.Wait(ctx, "")}, servers.Problems()...)
	for _, tool := range servers.Tools() {
		_, err := tool.Run(ctx, host.Call{Name: tool.Name, Args: json.RawMessage(`{"a":2,"b":3}`)})
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
