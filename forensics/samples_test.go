package forensics_test

import (
	"bytes"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// The samples are exports of real runs, and stand for the journals that users have
// kept. Never record one again: if a test fails on it, mend the reader. To add one,
// describe its run in tests/fleet/samples_test.go, and run that with -samples.
var samples = map[string]promise{
	"approval":     {events.StatusOK, "612c1d1694a44b9c96855a2663e8fac82b8d6d36f2162c7ce918992054ea8c69"},
	"cancelled":    {events.StatusCancelled, "e53c0b77b0f904caa96b4bc94e494c3069a5c4ee145052dbb4c86ab214ffca41"},
	"interrupted":  {events.StatusInterrupted, "f08ddb73cb822baf7d21260c0ae2e093e65be29e3a4f9cdf544555d8e1423c9c"},
	"other-engine": {events.StatusOK, "1de6ab27d3720d66dcd3d8ce3b117e4c8edf76576fc797a7f329daa19ff0bbe5"},
	"recovered":    {events.StatusOK, "9eea7c0edb18a85bd7112e6920cccab01623a62e404e6abbd03c7cad6ae7050e"},
	"steady":       {events.StatusOK, "95008c42b13d480c656ff98b2ccd70b2eb79e975bc96a4c2ceea79e60a09f66e"},
	"takeover":     {events.StatusOK, "73921ba93bd01eb84832c62a8998628a2606de42756e3caf18c0439aed4234e1"},
	"waiting":      {events.StatusWaiting, "2db79ec1e5495484b575fcf6750deac84eb42c948a3d0f16a973f7bcf8a01f2a"},
}

var laterSamples = map[string]promise{
	"format2/approval":     {events.StatusOK, "88d6ceaf12db8e1c79a00feda9c6c3adfbce132a9f671c2f3f6963e3656891a3"},
	"format2/cancelled":    {events.StatusCancelled, "2a526eea5005c6def47cb66bfe5c513fd1fcc30fd96d86b2e174cf4510ac3d68"},
	"format2/capped":       {events.StatusOK, "51aa02e4b4ca6c136a4f52c0e073d877c7bdeae82de551d12f7d242e1a875915"},
	"format2/continuation": {events.StatusOK, "abe04aad382d335959928c04240c1af7dd077e53c2ee75627a442a5d56d52b25"},
	"format2/cut-off":      {events.StatusOK, "14a252ba1d8e281714188e00365099ad4540eaa09b464cd95b77f7e7c7307adc"},
	"format2/event":        {events.StatusOK, "d53f935b515efa9f75849f86887889f3736bd8126842f18b9b8f23597e3fd8f9"},
	"format2/expired":      {events.StatusOK, "e49629dbd32a66e397bbd22e54d5d61b3b2bceb40015e3c8c23d8019d6009c53"},
	"format2/faulted":      {events.StatusInternal, "8f432ed894695118e7a2b813f3352ad4049ef4bfd0f840fa5ddc98a6694590de"},
	"format2/guarded":      {events.StatusError, "63d830d0722a96d6c3bcc2f3171706705c63a79cb94ac5f267523e126cc4c1ec"},
	"format2/interrupted":  {events.StatusInterrupted, "e80f31156a212089fb9ffc86acfa82cb80b8c44bc486463f9ad33f2cb7b66a7a"},
	"format2/large":        {events.StatusOK, "d506c8c74c8f36d39318f1069c8731dfef8ef6a2a3ab325e4c0ca3447f3b8981"},
	"format2/later-engine": {events.StatusOK, "54325d59753d21390f460e92e17309131edcaef79af63f9a9b481fef78f72165"},
	"format2/other-engine": {events.StatusOK, "a2dba04f3abbb86edd411f679454c8b09971303a68a1858ce4d9491a926de9b3"},
	"format2/parked":       {events.StatusParked, "ab1f257a47f57ff72f00b0e642043f91bd247a00bbe08e111508b0bbcaf4cf01"},
	"format2/pooled":       {events.StatusCancelled, "08c5a9e70698af59c7458074255edcb05b482082404f1dcfaeb1dd360621b82b"},
	"format2/read-ahead":   {events.StatusOK, "630bd3ef12d6d21822738da31459eed1effd148a83a894cb4d62f6b6793efe2c"},
	"format2/recovered":    {events.StatusOK, "55fe618770044cacdb29bb474ce9b55ec1a821f03d6f5032603d814f66916826"},
	"format2/settled":      {events.StatusInterrupted, "97bee99db75aa91b508127d5eacc82dd771e0ce1b6a4257018885c4d33aa2731"},
	"format2/sleeping":     {events.StatusSleeping, "c7ace4c3b03055df348cd70ee76fc9632d362c020310d8089c7515f2063146a7"},
	"format2/steady":       {events.StatusOK, "48fa79ad1acdbb4f58b5d58e37113c925d1b2360ecde2011699c62866a36f206"},
	"format2/takeover":     {events.StatusOK, "57e4971757a29a0d7c382611b680df882d9dc72cc7b208c668eef49aff86b80f"},
	"format2/waiting":      {events.StatusWaiting, "f402af95bf9451215f05c8281b5f8b9894700b2d4e70a0573fb1410388ec01c5"},
}

type promise struct {
	status events.Status
	hash   string
}

func allSamples() map[string]promise {
	all := maps.Clone(samples)
	maps.Copy(all, laterSamples)
	return all
}

type laterEngine struct{ kernel.Runtime }

func (laterEngine) Engine() string { return "later" }

func TestTheSamplesOpenAndReplayUnderALaterEngine(t *testing.T) {
	for name, want := range allSamples() {
		j := sample(t, name)
		report, err := j.Replay(t.Context(), laterEngine{stock()})
		must(t, err)
		if !report.Verified || report.Status != want.status || report.Hash != want.hash || report.Trace.Through != report.Events ||
			report.Engine != j.Header.Engine || report.ReplayEngine != "later" || (j.Header.Format == 2) != strings.HasPrefix(name, "format2/") {
			t.Errorf("%s: %+v", name, report)
		}
		if saved := bytes.ReplaceAll(sampleBytes(t, name), []byte("\r\n"), []byte("\n")); !bytes.Equal(export(t, j), saved) {
			t.Errorf("%s is not exported as it was read", name)
		}
	}
}

// visitFields reports each field of the structs under a value, and whether it is set.
// It goes into an empty pointer or list too, so that it leaves no field out.
func visitFields(value reflect.Value, report func(field string, set bool)) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer && !value.IsNil():
		visitFields(value.Elem(), report)
	case kind == reflect.Pointer, kind == reflect.Slice && value.Len() == 0:
		visitFields(reflect.Zero(value.Type().Elem()), report)
	case kind == reflect.Slice:
		for _, element := range value.Seq2() {
			visitFields(element, report)
		}
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			report(value.Type().Name()+"."+field.Name, !inner.IsZero())
			visitFields(inner, report)
		}
	}
}

func TestTheSamplesCoverEveryEventType(t *testing.T) {
	// No reader acts on the trace, and the others are as in an outcome.
	found := map[string]bool{"Header.Trace": true, "Stop.Fault": true, "Stop.ValueOmitted": true}
	note := func(field string, set bool) { found[field] = found[field] || set }
	for name := range allSamples() {
		j := sample(t, name)
		visitFields(reflect.ValueOf(j.Commits), note)
		visitFields(reflect.ValueOf(j.Record.Verdicts), note)
	}
	for field, set := range found {
		if !set {
			t.Errorf("no sample has %s", field)
		}
	}
}
