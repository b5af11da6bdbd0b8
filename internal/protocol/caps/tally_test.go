package caps

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// conversation has runs that share a tally, and take one small step at a time. What
// their tools have done is kept apart from it, in whole hundredths.
type conversation struct {
	*testing.T
	random *rand.Rand
	cap    events.Cap
	most   int
	nowMS  int64
	log    [][]byte
	runs   map[string]*repair.Run
	spent  []payment
}

type payment struct {
	at     int64
	amount int
}

// owner is a node's hold on a run that makes one call after another.
type owner struct {
	run     *repair.Run
	number  int
	amount  int
	tally   Tally
	checked map[string]bool
	unsaved []Charge
	// stage is 0 until the call is admitted, and 2 once it has its intent.
	stage    int
	rejected bool
}

func (c *conversation) open() *owner {
	header, run := headerWith(c.cap), &repair.Run{History: &stored.History{}}
	header.Run = fmt.Sprint("run", len(c.runs))
	header.KeyPrefix, c.runs[header.Run] = header.Run, run
	o := &owner{run: run}
	c.record(o, events.Event{Header: header})
	c.nextCall(o)
	return o
}

func (c *conversation) nextCall(o *owner) {
	o.number, o.amount, o.stage, o.checked = o.number+1, 1+c.random.IntN(30), 0, map[string]bool{}
}

func (o *owner) call() events.Call {
	return pay(o.number, fmt.Sprintf(`{"cents":%d.%02d}`, o.amount/100, o.amount%100))
}

func (c *conversation) record(o *owner, event events.Event) {
	event.At, o.run.Tail.Last = c.nowMS, event
	if err := o.run.Ledger.Apply(events.Commit{Events: []events.Event{event}}); err != nil {
		c.Fatal(err)
	}
}

// read skips what the last record has folded, as the store does.
func (c *conversation) read(tally *Tally) (read int) {
	var records []Record
	for sequence := uint64(len(c.log)); sequence > tally.Sequence && (records == nil || sequence > records[0].Folded); sequence-- {
		record := Record{Sequence: sequence}
		if err := json.Unmarshal(c.log[sequence-1], &record); err != nil {
			c.Fatal(err)
		}
		records = append(records, record)
	}
	slices.Reverse(records)
	tally.Apply(records...)
	return len(records)
}

// ask takes one step towards a call's admission, and reports whether it is decided.
func (c *conversation) ask(o *owner) bool {
	header := o.run.Ledger.Header
	judge := NewJudge(header, &o.tally, c.nowMS)
	excess, check := judge.Admit(o.call(), false), ""
	if excess != nil {
		check = o.tally.Unchecked("pay", o.checked)
	} else if judge.Charges != nil {
		check = o.tally.Overdue(header, c.nowMS, o.checked)
	}
	switch charges := slices.Concat(o.unsaved, judge.Charges); {
	case check != "":
		o.checked[check], o.unsaved = true, append(o.unsaved, o.tally.Check(check, c.runs[check])...)
	case len(charges) == 0:
		o.rejected = excess != nil
		return true
	case o.tally.Sequence != uint64(len(c.log)):
		c.read(&o.tally)
	default:
		record := o.tally.Next(header, c.nowMS, charges)
		c.log = append(c.log, plainjson.MustMarshal(record))
		if c.random.IntN(10) > 0 { // Otherwise the answer is lost.
			record.Sequence, o.unsaved = uint64(len(c.log)), nil
			o.tally.Apply(record)
		}
	}
	return false
}

func (c *conversation) used() (used int) {
	for _, p := range c.spent {
		if c.cap.WithinMS == 0 || p.at > c.nowMS-c.cap.WithinMS {
			used += p.amount
		}
	}
	return used
}

func (c *conversation) step(o *owner) {
	switch {
	case o.stage == 0:
		if c.ask(o) {
			o.stage = 1
		}
	case o.stage == 1:
		c.record(o, events.Event{Intent: &events.Intent{Call: o.call(), Attempt: 1}})
		o.stage = 2
	case o.rejected || c.random.IntN(5) == 0:
		c.record(o, events.Event{Result: &events.Result{Call: o.number, Error: new("refused"), Unstarted: true}})
		c.nextCall(o)
	default:
		c.spend(o)
		c.record(o, events.Event{Result: &events.Result{Call: o.number}})
		c.nextCall(o)
	}
}

func (c *conversation) spend(o *owner) {
	if c.spent = append(c.spent, payment{c.nowMS, o.amount}); c.used() > c.most {
		c.Fatalf("%d is spent under a cap of %d", c.used(), c.most)
	}
}

// end leaves a call that has its intent in doubt, until a person settles it.
func (c *conversation) end(o *owner) {
	if o.stage == 2 {
		verdict := events.Verdict{Call: o.number, Ran: !o.rejected && c.random.IntN(2) == 0}
		if o.run.Verdicts = append(o.run.Verdicts, verdict); verdict.Ran {
			c.spend(o)
		}
	}
	c.record(o, events.Event{Outcome: &events.Outcome{}})
}

func (c *conversation) admits(amount int) bool {
	o := c.open()
	o.amount = amount
	c.read(&o.tally)
	for answered := false; !answered; {
		answered = c.ask(o)
	}
	c.end(o)
	return !o.rejected
}

func TestNoInterleavingPassesACapOrCountsTwice(t *testing.T) {
	folded := 0
	for seed := range uint64(18) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &conversation{T: t, random: rand.New(rand.NewPCG(seed, 0)), runs: map[string]*repair.Run{}, nowMS: 1 << 40}
			c.most = []int{50, 300, 2000}[seed%3]
			c.cap = events.Cap{Tool: "pay", Sum: "/cents", Max: json.Number(fmt.Sprintf("%de-2", c.most)), WithinMS: int64(seed%2) * 2 * foldAgeMS}
			owners := []*owner{c.open(), c.open(), c.open(), c.open()}
			for range 1500 {
				i := c.random.IntN(len(owners))
				switch o, roll := owners[i], c.random.IntN(100); {
				case roll < 2:
					c.end(o)
					owners[i] = c.open()
				case roll < 4 && o.stage < 2: // A new owner knows only what is stored.
					owners[i] = &owner{run: o.run, number: o.number, amount: o.amount, checked: map[string]bool{}}
				case roll < 8:
					c.nowMS += c.random.Int64N(foldAgeMS / 2)
				default:
					c.step(o)
				}
			}
			for _, o := range owners {
				c.end(o)
			}
			if left := c.most - c.used(); c.admits(left+1) || !c.admits(left) {
				t.Fatalf("%d of %d is spent, and the tally does not leave exactly the rest", c.used(), c.most)
			}
			var tally Tally
			if c.read(&tally); tally.summary.Folded > 0 {
				folded++
			}
		})
	}
	if folded < 3 {
		t.Errorf("only %d seeds folded their tally", folded)
	}
}

func TestARunReadsOnlyTheRecentPartOfAnOldTally(t *testing.T) {
	for _, withinMS := range []int64{0, 24 * foldAgeMS} {
		c := &conversation{T: t, random: rand.New(rand.NewPCG(1, 0)), runs: map[string]*repair.Run{}, nowMS: 1 << 40, most: 1 << 30}
		c.cap = events.Cap{Tool: "pay", Sum: "/cents", Max: "1e9", WithinMS: withinMS}
		for range 400 {
			o := c.open()
			if read := c.read(&o.tally); read > 2*foldFrom {
				t.Fatalf("run %d read %d records", len(c.runs), read)
			}
			for o.number == 1 {
				c.step(o)
			}
			c.end(o)
			c.nowMS += foldAgeMS
		}
	}
}
