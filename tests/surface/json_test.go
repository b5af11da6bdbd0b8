package surface

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"testing"
)

// documents names the Go type behind each kind of JSON that is sent, stored or
// printed. Only the left side is recorded, so the types may be renamed.
var documents = map[string]string{
	"wire submit":        "internal/protocol/wire.Submit",
	"wire attach":        "internal/protocol/wire.Attach",
	"wire status":        "internal/protocol/wire.Status",
	"wire cancel":        "internal/protocol/wire.Cancel",
	"wire decide":        "internal/protocol/wire.Decide",
	"wire send":          "internal/protocol/wire.Send",
	"wire state":         "internal/protocol/wire.State",
	"wire call":          "internal/protocol/wire.Call",
	"wire answer":        "internal/protocol/wire.Answer",
	"wire ping":          "internal/protocol/wire.Ping",
	"wire pong":          "internal/protocol/wire.Pong",
	"wire runs":          "internal/protocol/wire.Runs",
	"wire runs reply":    "internal/storage/journal.Page",
	"wire journal":       "internal/protocol/wire.Journal",
	"wire journal reply": "internal/protocol/wire.JournalPage",
	"wire catalog":       "internal/protocol/wire.Catalog",
	"wire catalog reply": "internal/protocol/wire.CatalogBytes",
	"wire purge":         "internal/protocol/wire.Purge",
	"wire purge reply":   "internal/protocol/wire.Purged",
	"wire section":       "internal/protocol/wire.Section",
	"wire section reply": "internal/protocol/wire.Prompt",

	"stored commit":          "events.Commit",
	"stored commit in parts": "internal/storage/journal.stub",
	"stored tool":            "section.Tool",
	"stored provider":        "section.Provider",
	"export opening":         "forensics.opening",
	"export damage":          "forensics.wreck",
	"export seal":            "forensics.seal",
	"endpoint.json":          "internal/storage/datadir.Endpoint",

	"tool definition": "host.Definition",
	"tool input":      "host.Program",

	"fabric run":               "host.Result",
	"fabric show":              "internal/command/timeline.Timeline",
	"fabric replay":            "forensics.Report",
	"fabric replay --until":    "internal/command/cli.replayStep",
	"fabric replay --program":  "internal/command/cli.replayTrial",
	"fabric replay --all":      "internal/command/cli.tenantAudit",
	"fabric cancel --all":      "internal/command/cli.cancellation",
	"fabric settle":            "events.Verdict",
	"fabric servers, a server": "internal/command/cli.serverReport",
	"fabric notify":            "internal/command/notices.payload",
	"fabric purge":             "internal/command/cli.purged",
	"fabric bench":             "internal/command/bench.Report",
	"fabric fleet, a node":     "internal/command/cli.fleetMember",
	"fabric tenant":            "internal/command/cli.tenantKeys",
}

func (s source) documents(t *testing.T) (lines []string) {
	for label, goType := range documents {
		folder, name, _ := strings.Cut(goType, ".")
		if s[folder] == nil || s[folder].Types.Scope().Lookup(name) == nil {
			t.Fatalf("there is no %s; name the type that is now %q", goType, label)
		}
		lines = append(lines, fields(label+": ", s[folder].Types.Scope().Lookup(name).Type())...)
	}
	return lines
}

// fields lists the path and the JSON type of each value within t, and the
// values of its enumerations.
func fields(path string, t types.Type) (lines []string) {
	switch types.TypeString(t, nil) {
	case "encoding/json.RawMessage", "any":
		return []string{path + " any"}
	case "encoding/json.Number":
		return []string{path + " number"}
	case "time.Time":
		return []string{path + " time"}
	case "[]byte":
		return []string{path + " base64"}
	}
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		return fields(path, shape.Elem())
	case *types.Slice:
		return fields(path+"[]", shape.Elem())
	case *types.Map:
		return fields(path+".*", shape.Elem())
	case *types.Struct:
		if shape.NumFields() == 0 {
			return []string{path + " object"}
		}
		for i := range shape.NumFields() {
			field := shape.Field(i)
			switch key, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get("json"), ","); {
			case field.Embedded() && key == "":
				lines = append(lines, fields(path, field.Type())...)
			case field.Exported() && key != "-":
				lines = append(lines, fields(path+"."+cmp.Or(key, field.Name()), field.Type())...)
			}
		}
		return lines
	case *types.Basic:
		if shape.Info()&types.IsNumeric != 0 {
			return []string{path + " number"}
		}
	}
	if named, ok := t.(*types.Named); ok {
		for _, value := range stringConstants(named.Obj().Pkg(), func(c *types.Const) bool { return types.Identical(c.Type(), t) }) {
			lines = append(lines, fmt.Sprintf("%s = %q", path, value))
		}
	}
	return append(lines, path+" "+t.Underlying().String())
}
