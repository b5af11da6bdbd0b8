package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// toolResult is a CallToolResult whose structured content keeps its bytes.
type toolResult struct {
	Content           []block
	StructuredContent json.RawMessage
	IsError           bool
	ResultType        string
}

type block struct {
	Type, Text, Data, MimeType string
	URI, Name, Description     string
	Resource                   resource
}

type resource struct {
	URI, MimeType, Text, Blob string
}

// convertResult makes a result into what the program gets. If the tool is
// structured, it has declared an output schema.
func convertResult(raw json.RawMessage, structured bool, call host.Call) (host.Output, error) {
	var result toolResult
	if json.Unmarshal(raw, &result) != nil {
		rest, _ := plainjson.Marshal(map[string]json.RawMessage{"result": raw}) // What is not JSON has no rest.
		return host.Output{Rest: rest}, ranBut(call, "its answer is not an MCP tool result")
	}
	if result.ResultType == "input_required" {
		return host.Output{}, errors.New("the tool asked for more input or for a later try, and a program cannot answer that")
	}
	value := result.StructuredContent
	if string(value) == "null" {
		value = nil
	}

	c := converter{call: call, value: value}
	texts := make([]string, len(result.Content))
	for i, block := range result.Content {
		texts[i] = c.text(i, block)
	}
	text := strings.Join(texts, "\n")
	output, rest := host.Output{Images: c.images}, unknownMembers(raw)
	if (result.IsError || !structured) && text != "" && value != nil && !sameJSON([]byte(text), c.value) {
		rest["structuredContent"] = c.value
	}
	if c.unknown != nil {
		rest["content"] = blocksAt(raw, c.unknown)
	}
	if c.embedded != nil {
		rest["embeddedResources"] = plainjson.MustMarshal(c.embedded)
	}
	var err error
	switch {
	case result.IsError:
		output, err = host.Output{}, errors.New(cmp.Or(text, string(value), "the tool failed without saying why"))
	case !structured:
		output.Text = cmp.Or(text, string(c.value))
	case value != nil:
		output.JSON = c.value
		if !onlyRepeats(texts, c.value) {
			rest["text"] = plainjson.MustMarshal(text)
		}
	case json.Valid([]byte(text)): // Older servers send their structure only as text.
		output.JSON = json.RawMessage(text)
	default:
		output.Text = text
	}
	if len(rest) > 0 {
		output.Rest = plainjson.MustMarshal(rest)
	}
	return output, err
}

// ranBut has the words by which kernel.Ran knows that a continuation must not make the call again.
func ranBut(call host.Call, what string) error { return fmt.Errorf("%s ran, but %s", call.Name, what) }

// converter gathers a result's images while its blocks become text.
type converter struct {
	call   host.Call
	value  json.RawMessage
	images []host.Image
	// unknown has the positions of the blocks of which nothing could be read.
	unknown  []int
	embedded []resourceLabel
}

// resourceLabel is what an embedded resource has besides its content.
type resourceLabel struct {
	URI      string `json:"uri"`
	MimeType string `json:"mimeType,omitempty"`
}

func (c *converter) text(position int, b block) string {
	switch b.Type {
	case "text":
		return b.Text
	case "image", "audio":
		return c.binary(b.Type, b.MimeType, b.Data)
	case "resource":
		if b.Resource.URI != "" {
			c.embedded = append(c.embedded, resourceLabel{b.Resource.URI, b.Resource.MimeType})
		}
		if b.Resource.Blob == "" {
			return b.Resource.Text
		}
		return c.binary("resource "+b.Resource.URI, b.Resource.MimeType, b.Resource.Blob)
	case "resource_link":
		return strings.TrimSpace(fmt.Sprintf("[resource %s] %s", b.URI, cmp.Or(b.Description, b.Name)))
	}
	if b.Text == "" {
		c.unknown = append(c.unknown, position)
	}
	return cmp.Or(b.Text, fmt.Sprintf("[content of the unknown type %.40q]", b.Type))
}

func (c *converter) binary(what, mimeType, encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil:
		return fmt.Sprintf("[%s: not valid base64]", what)
	case what == "image" || strings.HasPrefix(mimeType, "image/"):
		placeholder := c.call.Placeholder(len(c.images))
		c.images = append(c.images, host.Image{Placeholder: placeholder, MimeType: mimeType, Data: data})
		if len(data) > 0 { // Servers repeat an image in their structured content.
			c.value = bytes.ReplaceAll(c.value, plainjson.MustMarshal(encoded), plainjson.MustMarshal(placeholder))
		}
		return placeholder
	case isTextType(mimeType) && utf8.Valid(data):
		return string(data)
	}
	return fmt.Sprintf("[%s: %d bytes of %s, which programs cannot read]", what, len(data), cmp.Or(mimeType, "binary data"))
}

func isTextType(mimeType string) bool {
	mimeType, _, _ = strings.Cut(mimeType, ";")
	return strings.HasPrefix(mimeType, "text/") || strings.HasSuffix(mimeType, "json") || strings.HasSuffix(mimeType, "xml")
}
