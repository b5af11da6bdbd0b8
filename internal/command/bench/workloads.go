// Package bench is Fabric's load generator. It drives a fleet through the host
// SDK, checks every result, and measures the floor that NATS sets.
package bench

import (
	"fmt"
	"slices"
	"strings"
)

// Workload is a program, the text that it must give, and what it needs of NATS.
type Workload struct {
	Name       string
	code, want string
	// rounds is how many times the program waits for its host.
	rounds int
}

func sequence(calls int) Workload {
	return Workload{
		Name:   fmt.Sprint("seq", calls),
		code:   fmt.Sprintf("let sum = 0;\nfor (let i = 0; i < %d; i++) sum += (await tools.echo({ i })).i;\nreturn sum;", calls),
		want:   fmt.Sprint(calls * (calls - 1) / 2),
		rounds: calls,
	}
}

const parked = "parked"

var workloads = []Workload{
	{Name: "empty", code: "return 1;", want: "1"},
	sequence(10),
	sequence(1000),
	{Name: "fan100", want: "4950", rounds: 1, code: `
const answers = await Promise.all(Array.from({ length: 100 }, (_, i) => tools.echo({ i })));
return answers.reduce((sum, answer) => sum + answer.i, 0);`},
	// Sorts 100,000 numbers, and takes 1 MB of JSON to text and back.
	{Name: "cpu", want: "1158891", code: `
const numbers = [];
for (let i = 0, n = 1; i < 100000; i++) numbers.push(n = (n * 48271) % 2147483647);
numbers.sort((a, b) => a - b);
const table = [];
for (let id = 0; id < 10000; id++) table.push({ id, name: "x".repeat(56), tags: ["a", "b"], ok: true });
const json = JSON.stringify(table);
if (numbers[0] > numbers[99999]) throw new Error("not sorted");
return numbers.length + JSON.parse(json).length + json.length;`},
	{Name: parked, code: "return (await tools.hold({ i: 7 })).i;", want: "7", rounds: 1},
}

// Names lists the workloads.
func Names() []string {
	var names []string
	for _, workload := range workloads {
		names = append(names, workload.Name)
	}
	return names
}

// Find returns the workload that has the name, in any letter case.
func Find(name string) (Workload, error) {
	index := slices.IndexFunc(workloads, func(w Workload) bool { return strings.EqualFold(w.Name, name) })
	if index < 0 {
		return Workload{}, fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(Names(), ", "))
	}
	return workloads[index], nil
}

// source differs in every run, as a model's programs do, so that no cache can help.
func (w Workload) source(id string) string {
	return fmt.Sprintf("const run: string = %q;\n%s", id, w.code)
}
