package fleet

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var repairSeeds = flag.Int("repair-seeds", 40, "how many generated programs are broken and repaired")

// gap marks a place in a generated program where a mistake may go.
const gap = "/*gap*/"

// steps are the statements of generated programs. N is the step's number, and seen
// carries what the program has been told into the arguments of its later effects.
var steps = []string{
	`seen = await tools.post({id: "N " + seen.length});`,
	`await tools.post({id: "the same each time"});`,
	`await tools.mail({id: "N " + uuid});`,
	`uuid = crypto.randomUUID(); /*gap*/ await tools.post({id: "N " + uuid});`,
	`await tools.mail({id: "N at " + Date.now()});`,
	`seen += await tools.count(); /*gap*/ await tools.post({id: "N " + seen});`,
	`for (let i = 0; i < 3; i++) { await tools.post({id: "N " + i}); if (i == 1) { /*gap*/ } }`,
	`try { await tools.bounce({id: "N"}) } catch (e) { await tools.mail({id: "N " + e.message}) }`,
	`await Promise.all([1, 2, 3].map(i => tools.post({id: "N " + i})));`,
	`await Promise.all(["x", "y"].map(async side => {
		const first = await tools.post({id: "N " + side}); if (side == "x") { /*gap*/ } await tools.post({id: first}) }));`,
	`await new Promise(wake => setTimeout(wake, 2));`,
	`await fabric.sleep(2);`,
}

var mistakes = []string{
	`sean.length;`,
	`JSON.parse("{");`,
	`await tools.psot({id: "misspelt"});`,
	`await tools.post({id: 5});`,
	`await tools.mail({});`,
	`const = ;`,
}

// books records the effects of each conversation, apart from any journal.
type books struct {
	mu      sync.Mutex
	entries map[string][]string
}

func (b *books) tools() []host.Tool {
	record := func(ctx context.Context, in input) (string, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		call := host.CallFrom(ctx)
		b.entries[call.Conversation] = append(b.entries[call.Conversation], call.Name+" "+in.ID)
		if call.Name == "bounce" {
			return "", errors.New("bounced")
		}
		return "posted " + in.ID, nil
	}
	count := func(ctx context.Context, _ struct{}) (string, error) {
		return fmt.Sprint(len(b.of(host.CallFrom(ctx).Conversation))), nil
	}
	return []host.Tool{host.Func("post", "", record), host.Func("mail", "", record), host.Func("bounce", "", record), host.Func("count", "", count, host.Repeatable())}
}

var uuidPattern, datePattern = regexp.MustCompile(`[0-9a-f-]{36}`), regexp.MustCompile(`at \d+`)

// of gives a conversation's effects in a form that chance, time and races do not change.
func (b *books) of(conversation string) (entries []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var uuids []string
	for _, entry := range b.entries[conversation] {
		entries = append(entries, uuidPattern.ReplaceAllStringFunc(datePattern.ReplaceAllString(entry, "at a time"), func(uuid string) string {
			if !slices.Contains(uuids, uuid) {
				uuids = append(uuids, uuid)
			}
			return fmt.Sprint("uuid-", slices.Index(uuids, uuid))
		}))
	}
	slices.Sort(entries)
	return entries
}

// generate returns a program's text between its gaps.
func generate(random *rand.Rand) []string {
	lines := []string{`let seen = "", uuid = crypto.randomUUID();`}
	for n := range 3 + random.IntN(6) {
		lines = append(lines, strings.ReplaceAll(steps[random.IntN(len(steps))], `"N`, fmt.Sprint(`"`, n)))
	}
	return strings.Split(strings.Join(append(lines, "return 'saw ' + seen + '.'"), gap+"\n"), gap)
}

func TestARepairedProgramHasTheEffectsOfOneWithoutTheMistakes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	books := &books{entries: map[string][]string{}}
	h := f.host(func(config *host.Config) { config.Guard, config.MaxWait, config.Tools = true, time.Hour, books.tools() })

	for seed := range uint64(*repairSeeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts := generate(random)
		clean, chain := fmt.Sprint("clean-", seed), fmt.Sprint("chain-", seed)
		want := h.Run(f.ctx, host.Program{Conversation: clean, Code: strings.Join(parts, "")})
		if want.Status != events.StatusOK {
			t.Fatalf("seed %d: %s", seed, want.Text)
		}

		// Each turn mends the last mistake and makes another, earlier or later, until the last turn.
		var result host.Result
		var story strings.Builder
		for left := 1 + random.IntN(3); left >= 0; left-- {
			version, status := slices.Clone(parts), events.StatusOK
			if left > 0 {
				version[random.IntN(len(parts)-1)] += mistakes[random.IntN(len(mistakes))]
				status = events.StatusError
			}
			code := strings.Join(version, "")
			result = h.Run(f.ctx, host.Program{Conversation: chain, Continues: result.ID, Code: code})
			fmt.Fprintf(&story, "\n%s\n=> %s\n", code, result.Text)
			if result.Status != status {
				t.Fatalf("seed %d: the status is %s, want %s:%s", seed, result.Status, status, &story)
			}
		}
		f.want(result, events.StatusOK, want.Text)
		if got, want := books.of(chain), books.of(clean); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the effects are\n%q, want\n%q:%s", seed, got, want, &story)
		}
	}
}
