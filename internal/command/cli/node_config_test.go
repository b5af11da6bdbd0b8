package cli

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func nodeFlagsFrom(config string, args ...string) (*nodeFlags, error) {
	f, cmd := &nodeFlags{}, &cobra.Command{}
	f.addFlags(cmd)
	if err := cmd.ParseFlags(args); err != nil {
		return nil, err
	}
	if err := applyNodeConfig(cmd.Flags(), []byte(config), "etc"); err != nil {
		return nil, err
	}
	return f, f.complete(cmd)
}

func TestNodeConfigAsUsersSaveIt(t *testing.T) {
	const clean = "name: a\ndata: runs\nroutes: [\"a:1\", \"b:2\"]\nretention: 7d\nmax-store: 2GiB\ncluster-secret: 0012\n"
	want, err := nodeFlagsFrom(clean)
	if err != nil {
		t.Fatal(err)
	}
	if want.data != filepath.Join("etc", "runs") || len(want.embedded.Routes) != 2 || want.node.Retention != 7*24*time.Hour ||
		want.node.MaxStoreBytes != 2<<30 || want.embedded.ClusterSecret != "0012" {
		t.Fatalf("got %+v", want)
	}
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"---\n# A comment.\n" + strings.NewReplacer("max-store", "Max_Store", "7d", "168h", `["a:1", "b:2"]`, "a:1,b:2").Replace(clean),
		`{"name": "a", "data": "runs", "routes": ["a:1", "b:2"], "retention": "7d", "max-store": 2147483648, "cluster-secret": "0012"}`,
	} {
		if got, err := nodeFlagsFrom(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", saved, got, err)
		}
	}
}

func TestNodeFlagsOverrideTheConfig(t *testing.T) {
	f, err := nodeFlagsFrom("name: a\nlease: 3s", "--name", "b")
	if err != nil || f.node.Name != "b" || f.node.Lease != 3*time.Second {
		t.Fatalf("got %+v, %v", f, err)
	}
}

func TestNodeConfigErrorsNameTheCause(t *testing.T) {
	for config, want := range map[string]string{
		"name: a\nlisen: x":          `line 2: "lisen": there is no such setting`,
		"config: other.yaml":         "no such setting",
		"name: a\nNAME: b":           "set twice",
		"token:":                     "no value",
		`token: ""`:                  "no value",
		"name: [a, b]":               "one plain value",
		"- a":                        "one list of settings",
		"name: a\n---\nname: b":      "one list of settings",
		"server: nats://a\ndata: d":  `cannot be used with "server"`,
		"retention: 30":              "must be a duration",
		"retention: 0s":              "must be a duration",
		"lease: -1s":                 "must be a duration",
		"max-store: 1,5GiB":          "positive size",
		"max-store: -1":              "positive size",
		"max-runs: 0":                "--max-runs must be positive",
		"name: a.b":                  "must be 1 to 64",
		"tls-cert: c\ntls-key: k":    "--nats-config",
		"log-level: loud":            "loud",
		"name: a\n\tdata: tab-first": "line 2",
	} {
		if _, err := nodeFlagsFrom(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", config, err, want)
		}
	}
}

func FuzzNodeConfig(f *testing.F) {
	for _, seed := range []string{"", "---", "lease: 1s", "retention: 65535d", "a: &x [*x]", "routes: [[]]", "max-store: 9EiB", "? [a]\n: b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, config string) {
		if flags, err := nodeFlagsFrom(config); err == nil && (flags.node.Retention <= 0 || flags.node.Lease <= 0 || flags.node.MaxStoreBytes < 0) {
			t.Fatalf("accepted %+v", flags.node)
		}
	})
}
