package cli_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

const (
	patience     = time.Minute
	pollInterval = 10 * time.Millisecond
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"fabric":        func() { os.Exit(cli.Execute(cli.Root())) },
		"ledger-server": serveLedger,
	})
}

func TestStories(t *testing.T) {
	cache := t.TempDir() // Shared, so that the engine is compiled once.
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { return setUp(env, cache) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      command(2, exits),
			"await":      command(2, await),
			"eventually": command(2, eventually),
			"touch":      command(1, func(ts *testscript.TestScript, args []string) { write(ts, args[0], "") }),
			"fill":       command(2, fill),
			"bytes":      command(2, writeQuoted),
			"replace":    command(3, replace),
			"freeport":   command(1, freePort),
		},
	})
}

func setUp(env *testscript.Env, cache string) error {
	env.Setenv("FABRIC_DATA", filepath.Join(env.WorkDir, "data"))
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		env.Setenv(name, cache)
	}
	samples, err := filepath.Abs("../../forensics/testdata/format1")
	env.Setenv("SAMPLES", samples)
	return errors.Join(err,
		os.WriteFile(filepath.Join(env.WorkDir, "tools.json"), []byte(`{"mcpServers": {"t": {"command": "ledger-server"}}}`), 0o600),
		os.WriteFile(filepath.Join(env.WorkDir, ledgerFile), nil, 0o600),
	)
}

func command(minArgs int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < minArgs {
			ts.Fatalf("the command takes no \"!\", and at least %d arguments", minArgs)
		}
		run(ts, args)
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func exits(ts *testscript.TestScript, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if want := number(ts, args[0]); code != want {
		ts.Fatalf("exit code %d, want %d", code, want)
	}
}

// poll is for what other processes do, which sends a story no signal.
func poll(ts *testscript.TestScript, pattern string, count int, read func() string) {
	want, err := regexp.Compile("(?m)" + pattern)
	ts.Check(err)
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		text := read()
		if len(want.FindAllString(text, count)) == count {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("no %d matches of %q in:\n%s", count, pattern, text)
		}
	}
}

func await(ts *testscript.TestScript, args []string) {
	count := 1
	if len(args) > 2 {
		count = number(ts, args[2])
	}
	poll(ts, args[1], count, func() string {
		text, _ := os.ReadFile(ts.MkAbs(args[0])) // It may not exist yet.
		return string(text)
	})
}

func eventually(ts *testscript.TestScript, args []string) {
	poll(ts, args[0], 1, func() string {
		_ = ts.Exec(args[1], args[2:]...) // Only its output counts.
		return ts.ReadFile("stdout")
	})
}

func write(ts *testscript.TestScript, name, text string) {
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o600))
}

func fill(ts *testscript.TestScript, args []string) {
	size, text := number(ts, args[1]), "x"
	if len(args) > 2 {
		text = args[2]
	}
	write(ts, args[0], strings.Repeat(text, size/len(text)+1)[:size])
}

func writeQuoted(ts *testscript.TestScript, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	write(ts, args[0], text)
}

func replace(ts *testscript.TestScript, args []string) {
	write(ts, args[0], strings.Replace(ts.ReadFile(args[0]), args[1], args[2], 1))
}

func freePort(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	defer listener.Close()
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}
