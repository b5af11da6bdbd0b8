package sim

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

var update = flag.Bool("update", false, "rewrite the scenarios' expected traces")

// A scenario is commands, a line of four dashes, and the trace that they give. After
// the last command, every run must end and pass the audit. Its commands are
//
//	node <name> [old]           host <name> [<pool>]
//	submit <host> <run> <program>, or without a program to submit it again
//	wait <time>                 until <text of a line of the trace>
//	kill|drain|close <name>     pause|cut <name> <time>
//	approve|deny <run> <call>   cancel|purge <run>
//	full <time>                 send <run> <name>
//	settle <run>                repair <host> <run> <predecessor> <program>
//	skew <node> <time>
//	policy guard|waits|caps, for the runs that follow
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			script, want, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), "----\n")
			w := newWorld(0)
			w.scripted, w.tracing = true, true
			for line := range strings.Lines(script) {
				if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(line, "#") {
					w.command(words[0], words[1:])
				}
			}
			w.finish()
			switch got := w.printTrace(); {
			case w.failure != "":
				t.Errorf("%s\n%s", w.failure, got)
			case *update:
				if err := os.WriteFile(file, []byte(script+"----\n"+got), 0o644); err != nil {
					t.Fatal(err)
				}
			case got != want:
				t.Errorf("the trace is now\n%s", got)
			}
		})
	}
}

func (w *world) command(verb string, words []string) {
	name, rest := words[0], strings.Join(words[1:], " ")
	span, _ := time.ParseDuration(words[len(words)-1])
	n, isNode := pick(w, w.nodes, func(n *node) bool { return n.role == name })
	h, isHost := pick(w, w.hosts, func(h *host) bool { return h.role == name })
	w.hostsFailed = w.hostsFailed || isHost && verb != "submit" && verb != "repair"
	switch {
	case verb == "node" && rest == "old":
		w.startNode(name, oldEngine)
	case verb == "node":
		w.startNode(name, newEngine)
	case verb == "host":
		w.startHost(name, rest)
	case verb == "submit" && len(words) == 2:
		h.submit(w.run(words[1]))
	case verb == "policy":
		w.policy = map[string]events.Policy{"guard": {Guard: true}, "waits": {MaxWaitMS: 3_600_000}, "caps": {Caps: simulatedCaps}}[name]
	case verb == "skew":
		n.skewMS, w.clocksStepped = span.Milliseconds(), true
	case verb == "send":
		w.sendMessage(w.run(name), rest)
	case verb == "settle":
		w.settle(w.run(name))
	case verb == "submit", verb == "repair":
		s := &submission{id: words[1], code: strings.Join(words[2:], " "), conversation: "c0", policy: w.policy}
		if verb == "repair" {
			s.continues, s.code = words[2], strings.Join(words[3:], " ")
		}
		w.runs, w.hasKiller = append(w.runs, s), w.hasKiller || strings.Contains(s.code, "kill")
		h.submit(s)
	case verb == "wait":
		w.runUntil(w.now+span, nil)
	case verb == "until":
		text, from := strings.Join(words, " "), len(w.trace)
		if !w.runUntil(w.now+endWithin, func() bool {
			return slices.ContainsFunc(w.trace[from:], func(line string) bool { return strings.Contains(line, text) })
		}) {
			w.failf("the trace never has %q", text)
		}
	case verb == "kill" && isNode:
		n.kill()
	case verb == "kill":
		h.kill()
	case verb == "drain":
		n.drain()
	case verb == "close":
		h.close()
	case verb == "pause" && isNode:
		n.pause(span)
	case verb == "pause":
		h.pause(span)
	case verb == "cut" && isNode:
		n.cutOff(span)
	case verb == "cut":
		h.cutOff(span)
	case verb == "approve", verb == "deny":
		call, _ := strconv.Atoi(rest)
		w.decide(w.run(name), call, verb == "approve")
	case verb == "cancel":
		w.cancel(w.run(name))
	case verb == "purge":
		w.purge(w.run(name))
	case verb == "full":
		w.fillStore(span)
	default:
		panic(fmt.Sprint("there is no command ", verb))
	}
}
