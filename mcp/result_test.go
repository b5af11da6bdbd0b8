package mcp

import (
	"encoding/json"
	"testing"

	"github.com/fabricfleet/fabric/host"
)

var resultCases = map[string]struct {
	result              string
	structured          bool
	text, json, failure string
	images              int
}{
	"several blocks":           {result: `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`, text: "a\nb"},
	"no schema means text":     {result: `{"content":[{"type":"text","text":"a"}],"structuredContent":{"a":1}}`, text: "a"},
	"only structure":           {result: `{"structuredContent":{"b":1,"a":2}}`, text: `{"b":1,"a":2}`},
	"structure":                {result: `{"content":[{"type":"text","text":"a"}],"structuredContent":{"a":1}}`, structured: true, json: `{"a":1}`},
	"structure as text":        {result: `{"content":[{"type":"text","text":"{\"a\":1}"}]}`, structured: true, json: `{"a":1}`},
	"structure is missing":     {result: `{"content":[{"type":"text","text":"done"}],"structuredContent":null}`, structured: true, text: "done"},
	"the tool's words":         {result: `{"isError":true,"content":[{"type":"text","text":"quota"}],"structuredContent":{"left":0}}`, failure: "quota"},
	"a structured error":       {result: `{"isError":true,"structuredContent":{"left":0}}`, failure: `{"left":0}`},
	"a silent error":           {result: `{"isError":true}`, failure: "the tool failed without saying why"},
	"an image":                 {result: `{"content":[{"type":"text","text":"a dot"},{"type":"image","mimeType":"image/png","data":"aGk="}]}`, text: "a dot\n[image 4.1]", images: 1},
	"an image in JSON":         {result: `{"content":[{"type":"image","data":"aGk="}],"structuredContent":{"data":"aGk="}}`, structured: true, json: `{"data":"[image 4.1]"}`, images: 1},
	"an image resource":        {result: `{"content":[{"type":"resource","resource":{"uri":"u","mimeType":"image/png","blob":"aGk="}}]}`, text: "[image 4.1]", images: 1},
	"a broken image":           {result: `{"content":[{"type":"image","data":"%"}]}`, text: "[image: not valid base64]"},
	"a text resource":          {result: `{"content":[{"type":"resource","resource":{"uri":"u","text":"hi"}}]}`, text: "hi"},
	"text in a blob":           {result: `{"content":[{"type":"resource","resource":{"uri":"u","mimeType":"text/csv","blob":"aGk="}}]}`, text: "hi"},
	"a link":                   {result: `{"content":[{"type":"resource_link","uri":"file:///a","name":"a"}]}`, text: "[resource file:///a] a"},
	"audio":                    {result: `{"content":[{"type":"audio","mimeType":"audio/wav","data":"aGk="}]}`, text: "[audio: 2 bytes of audio/wav, which programs cannot read]"},
	"a block from the future":  {result: `{"content":[{"type":"video"}]}`, text: `[content of the unknown type "video"]`},
	"a request for more input": {result: `{"resultType":"input_required","inputRequests":{}}`, failure: "the tool asked for more input or for a later try, and a program cannot answer that"},
	"no result at all":         {result: `{"content":"a"}`, failure: "t_pay ran, but its answer is not an MCP tool result"},
}

func TestResultsReachTheProgram(t *testing.T) {
	for name, test := range resultCases {
		t.Run(name, func(t *testing.T) {
			output, err := convertResult(json.RawMessage(test.result), test.structured, host.Call{Name: "t_pay", Number: 4})
			if err != nil {
				equal(t, err.Error(), test.failure)
				return
			}
			equal(t, "", test.failure)
			equal(t, output.Text, test.text)
			equal(t, string(output.JSON), test.json)
			equal(t, len(output.Images), test.images)
		})
	}
}

func TestWhatTheValueLeavesOutIsTheRest(t *testing.T) {
	for _, test := range []struct {
		structured   bool
		result, rest string
	}{
		{false, `{"content":[{"type":"text","text":"Found 2 rows"}],"structuredContent":{"rows":2}}`, `{"structuredContent":{"rows":2}}`},
		{false, `{"success":true,"configs":[1],"_meta":{"a":1}}`, `{"_meta":{"a":1},"configs":[1],"success":true}`},
		{false, `{"content":[],"_meta":{"io.modelcontextprotocol/serverInfo":{}}}`, ""},
		{false, `{"content":[{"type":"resource","resource":{"uri":"a:b","mimeType":"text/csv","text":"1"}}]}`, `{"embeddedResources":[{"uri":"a:b","mimeType":"text/csv"}]}`},
		{false, `{"toolResult":725653563933458433}`, `{"toolResult":725653563933458433}`},
		{true, `{"content":[{"type":"text","text":"Partial"},{"type":"image","data":"aGk="}],"structuredContent":{"a":1}}`, `{"text":"Partial\n[image 4.1]"}`},
		{false, `{"content":[{"type":"text","text":"{ \"b\": 2, \"a\": 1 }"}],"structuredContent":{"a":1,"b":2}}`, ""},
		{true, `{"content":[{"type":"text","text":"{ \"a\": 1 }"}],"structuredContent":{"a":1}}`, ""},
		{true, `{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`, ""},
		{true, `{"content":[{"type":"text","text":"1"},{"type":"text","text":"b"}],"structuredContent":{"result":[1,"b"]}}`, ""},
		{true, `{"isError":true,"content":[{"type":"text","text":"quota"}],"structuredContent":{"left":0}}`, `{"structuredContent":{"left":0}}`},
		{false, `{"content":[{"type":"text","text":"a"},{"type":"json","json":{"a":1}}]}`, `{"content":[{"type":"json","json":{"a":1}}]}`},
		{false, `{"content":[{"type":"text","text":{"receipt":1}}]}`, `{"result":{"content":[{"type":"text","text":{"receipt":1}}]}}`},
		{false, `"done"`, `{"result":"done"}`},
		{false, `null`, ""},
	} {
		output, err := convertResult(json.RawMessage(test.result), test.structured, host.Call{Number: 4})
		if string(output.Rest) != test.rest {
			t.Errorf("%s has the rest %s, %v; want %s", test.result, output.Rest, err, test.rest)
		}
	}
}

func FuzzConvertResult(f *testing.F) {
	for _, test := range resultCases {
		f.Add([]byte(test.result), test.structured)
	}
	f.Fuzz(func(t *testing.T, result []byte, structured bool) {
		if output, err := convertResult(result, structured, host.Call{}); err == nil && output.JSON != nil && !json.Valid(output.JSON) {
			t.Fatalf("%s became %s", result, output.JSON)
		}
	})
}
