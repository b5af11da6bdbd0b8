package caps

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
)

// sdk/typescript/test/caps.test.ts checks the same file.
func TestSharedVectors(t *testing.T) {
	var vectors struct {
		Notices []struct {
			Caps   []events.Cap
			Notice string
		}
		Mistakes []struct {
			Cap   events.Cap
			Error string
		}
	}
	data, err := os.ReadFile("testdata/vectors.json")
	if err == nil {
		err = json.Unmarshal(data, &vectors)
	}
	if err != nil || vectors.Notices == nil || vectors.Mistakes == nil {
		t.Fatal("no vectors: ", err)
	}
	for _, v := range vectors.Notices {
		if got, err := Notice(v.Caps), Check(v.Caps); got != v.Notice || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, v.Notice)
		}
	}
	for _, v := range vectors.Mistakes {
		if err := Check([]events.Cap{v.Cap}); !strings.Contains(fmt.Sprint(err), v.Error) {
			t.Errorf("%+v: got %v, want %q", v.Cap, err, v.Error)
		}
	}
}
