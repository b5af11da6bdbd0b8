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
	"wire submit":        "internal/wire.Submit",
	"wire attach":        "internal/wire.Attach",
	"wire status":        "internal/wire.Status",
	"wire cancel":        "internal/wire.Cancel",
	"wire decide":        "internal/wire.Decide",
	"wire state":         "internal/wire.State",
	"wire call":          "internal/wire.Call",
	"wire answer":        "internal/wire.Answer",
	"wire ping":          "internal/wire.Ping",
	"wire pong":          "internal/wire.Pong",
	"wire runs":          "internal/wire.Runs",
	"wire runs reply":    "internal/journal.Page",
	"wire journal":       "internal/wire.Journal",
	"wire journal reply": "internal/wire.JournalPage",
	"wire catalog":       "internal/wire.Catalog",
	"wire catalog reply": "internal/wire.CatalogBytes",
	"wire purge":         "internal/wire.Purge",
	"wire purge reply":   "internal/wire.Purged",

	"stored commit":          "events.Commit",
	"stored commit in parts": "internal/journal.stub",
	"stored tool":            "section.Tool",
	"stored provider":        "section.Provider",
	"export opening":         "forensics.opening",
	"export damage":          "forensics.wreck",
	"export seal":            "forensics.seal",
	"endpoint.json":          "internal/datadir.Endpoint",

	"tool definition": "host.Definition",
	"tool input":      "host.Program",

	"fabric run":              "host.Result",
	"fabric show":             "internal/timeline.Timeline",
	"fabric replay":           "forensics.Report",
	"fabric replay --until":   "internal/cli.replayStep",
	"fabric replay --program": "internal/cli.replayTrial",
	"fabric replay --all":     "internal/cli.tenantAudit",
	"fabric purge":            "internal/cli.purged",
	"fabric bench":            "internal/bench.Report",
	"fabric fleet, a node":    "internal/cli.fleetMember",
	"fabric tenant":           "internal/cli.tenantKeys",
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
