package forensics_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// The samples are exports of real runs, and stand for the journals that users have
// kept. Never record one again: if a test fails on it, mend the reader. To add one,
// describe its run in tests/fleet/samples_test.go, and run that with -samples.
var samples = map[string]struct {
	status events.Status
	hash   string
}{
	"approval":     {events.StatusOK, "612c1d1694a44b9c96855a2663e8fac82b8d6d36f2162c7ce918992054ea8c69"},
	"cancelled":    {events.StatusCancelled, "e53c0b77b0f904caa96b4bc94e494c3069a5c4ee145052dbb4c86ab214ffca41"},
	"interrupted":  {events.StatusInterrupted, "f08ddb73cb822baf7d21260c0ae2e093e65be29e3a4f9cdf544555d8e1423c9c"},
	"other-engine": {events.StatusOK, "1de6ab27d3720d66dcd3d8ce3b117e4c8edf76576fc797a7f329daa19ff0bbe5"},
	"recovered":    {events.StatusOK, "9eea7c0edb18a85bd7112e6920cccab01623a62e404e6abbd03c7cad6ae7050e"},
	"steady":       {events.StatusOK, "95008c42b13d480c656ff98b2ccd70b2eb79e975bc96a4c2ceea79e60a09f66e"},
	"takeover":     {events.StatusOK, "73921ba93bd01eb84832c62a8998628a2606de42756e3caf18c0439aed4234e1"},
	"waiting":      {events.StatusWaiting, "2db79ec1e5495484b575fcf6750deac84eb42c948a3d0f16a973f7bcf8a01f2a"},
}

type laterEngine struct{ kernel.Runtime }

func (laterEngine) Engine() string { return "later" }

func TestTheSamplesOpenAndReplayUnderALaterEngine(t *testing.T) {
	for name, want := range samples {
		j := sample(t, name)
		report, err := j.Replay(t.Context(), laterEngine{stock()})
		must(t, err)
		if !report.Verified || report.Status != want.status || report.Hash != want.hash || report.Trace.Through != report.Events ||
			report.Engine != j.Header.Engine || report.ReplayEngine != "later" || j.Header.Format != 1 {
			t.Errorf("%s: %+v", name, report)
		}
		if saved := bytes.ReplaceAll(sampleBytes(t, name), []byte("\r\n"), []byte("\n")); !bytes.Equal(export(t, j), saved) {
			t.Errorf("%s is not exported as it was read", name)
		}
	}
}

func TestTheSamplesCoverEveryEventType(t *testing.T) {
	found := map[string]bool{"at": true, "clock": true, "withdraw": true, "message": true, "continue": true} // The last three are not in format 1.
	for name := range samples {
		for _, commit := range sample(t, name).Commits {
			for _, event := range commit.Events {
				found[event.Type()] = true
			}
		}
	}
	for field := range reflect.TypeFor[events.Event]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); !found[key] {
			t.Errorf("no sample has an event of the type %s", key)
		}
	}
}
