//go:build external

package globals_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func node(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", "-")
	cmd.Stdin = strings.NewReader(script)
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=en_US")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Each trial gives Node's result or is refused.
func TestSweepsAgreeWithNode(t *testing.T) {
	const reference = "Node 20, CLDR 48"
	found := node(t, "console.log(`Node ${parseInt(process.versions.node)}, CLDR ${parseInt(process.versions.cldr)}`)")
	sweeps := read(t, "testdata/sweeps.js")
	for name := range strings.FieldsSeq(node(t, sweeps+`console.log(Object.keys(sweeps).join(" "))`)) {
		t.Run(name, func(t *testing.T) {
			if readsDates := name == "spellings" || name == "scraps"; !readsDates && found != reference {
				t.Skipf("results differ between releases: this needs %s, not %s", reference, found)
			}
			want := strings.Split(node(t, sweeps+`console.log(sweep("`+name+`"))`), "\n")
			got := strings.Split(run(t, sweeps+`return sweep("`+name+`")`), "\n")
			if len(got) != len(want) {
				t.Fatalf("%d lines, not %d: %.300s", len(got), len(want), got[0])
			}
			refused := 0
			for i, line := range got {
				if strings.HasSuffix(line, " gives a refusal") {
					refused++
				} else if line != want[i] {
					t.Errorf("\n got: %s\nNode: %s", line, want[i])
				}
			}
			if t.Logf("%d trials, %d refused", len(got), refused); refused > len(got)/3 {
				t.Error("too many trials were refused")
			}
		})
	}
}
