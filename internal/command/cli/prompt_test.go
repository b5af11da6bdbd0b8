package cli

import (
	"bufio"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
)

func askWith(t *testing.T, typed string) (choice, string, error) {
	var pending []events.Pending
	for _, number := range []int{1, 2, 3, 7} {
		args := `{"note":"` + strings.Repeat("é", 200*number) + `end"}`
		pending = append(pending, events.Pending{Call: events.Call{Number: number, Name: "pay", Args: []byte(args)}})
	}
	var screen strings.Builder
	p := &prompt{in: bufio.NewReader(strings.NewReader(typed)), out: &screen}
	chosen, err := p.ask(t.Context(), pending)
	return chosen, screen.String(), err
}

func TestAnswersAtThePrompt(t *testing.T) {
	all := []int{1, 2, 3, 7}
	for typed, want := range map[string]choice{
		"y\n":                        {calls: all, approve: true},
		" YES \r\n":                  {calls: all, approve: true},
		"y 2-3, 7\n":                 {calls: []int{2, 3, 7}, approve: true},
		"n\n\n":                      {calls: all},
		"n 2\nToo much\n":            {calls: []int{2}, reason: "Too much"},
		"\nyikes\ny 4\ny but\ny 1\n": {calls: []int{1}, approve: true},
	} {
		if got, _, err := askWith(t, typed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", typed, got, err, want)
		}
	}
	for _, typed := range []string{"l\n", "", "y", "n\n"} {
		if _, _, err := askWith(t, typed); !errors.Is(err, errLater) {
			t.Errorf("%q: got %v, want the run left waiting", typed, err)
		}
	}
}

func TestThePromptSaysWhatItCutAndShowsItOnRequest(t *testing.T) {
	whole := strings.Repeat("é", 1400) + `end"})`
	if _, screen, _ := askWith(t, "l\n"); strings.Contains(screen, whole) || !strings.Contains(screen, "… 914 more characters)") {
		t.Errorf("unasked:\n%s", screen)
	}
	if _, screen, _ := askWith(t, "v 7\nl\n"); !strings.Contains(screen, whole) {
		t.Errorf("asked:\n%s", screen)
	}
}

func TestBadListsOfCalls(t *testing.T) {
	for _, list := range []string{"", ",", "0", "-1", "3-2", "1-", "1.5", "1-9223372036854775807"} {
		if calls, err := parseCalls(list); err == nil {
			t.Errorf("%q gave %v", list, calls)
		}
	}
}

func FuzzParseCalls(f *testing.F) {
	for _, seed := range []string{"1", "3-5,1,4", "9223372036854775807", "1-100000,2", "-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		calls, err := parseCalls(list)
		if err == nil && (len(calls) > maxListedCalls || calls[0] < 1 || !slices.IsSorted(calls)) {
			t.Fatalf("%q gave %v", list, calls)
		}
	})
}
