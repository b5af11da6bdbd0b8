package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

var (
	errNotJSON     = errors.New("its Output.JSON or Output.Rest is not valid JSON, or is nested too deeply")
	errUnencodable = errors.New("encoding its result")
)

// answer turns a tool's output into what the program is given. It copies the
// output, which the tool may reuse while the answer is still remembered.
func (s *service) answer(output Output) wire.Answer {
	if len(output.JSON) > 0 && !carriable(output.JSON) || len(output.Rest) > 0 && !carriable(output.Rest) {
		return s.unusable(errNotJSON)
	}
	structured := len(output.JSON) > 0 && (s.call.Action || s.grant.OutputSchema != nil)
	text := output.Text
	if !structured && text == "" && len(output.JSON) > 0 {
		if output.JSON[0] != '"' || json.Unmarshal(output.JSON, &text) != nil {
			text = string(output.JSON)
		}
	}
	size := len(text)
	if structured {
		size = len(output.JSON)
	}
	for _, image := range output.Images {
		size += len(image.Data)
	}
	if size > events.MaxResultBytes {
		return s.tooLarge("result", size)
	}

	answer := wire.Answer{Fate: wire.FateDone, Rest: fitRest(output.Rest, size)}
	for i, image := range output.Images {
		if image.Placeholder == "" {
			image.Placeholder = s.call.Placeholder(i)
			if text != "" {
				text += "\n"
			}
			text += image.Placeholder
		}
		image.Data = slices.Clone(image.Data)
		answer.Images = append(answer.Images, image)
	}
	switch {
	case structured && utf8.Valid(output.JSON):
		answer.Value = slices.Clone(output.JSON)
	case structured:
		answer.Value = bytes.ToValidUTF8(output.JSON, []byte("\uFFFD"))
	case text != "" || !s.call.Action:
		answer.Value = plainjson.MustMarshal(text)
	}
	return answer
}

// fitRest copies a rest, or stands in for one that does not fit beside so many bytes.
func fitRest(rest json.RawMessage, beside int) json.RawMessage {
	switch {
	case len(rest) == 0:
		return nil
	case beside+len(rest) > events.MaxResultBytes:
		return json.RawMessage(`{"omitted":"The rest of the result did not fit in 16 MiB."}`)
	}
	return bytes.ToValidUTF8(rest, []byte("\uFFFD"))
}

// unusable is the failure of a tool that returned what cannot be sent. The words
// "ran, but" keep a continuation from running an effect again.
func (s *service) unusable(cause error) wire.Answer {
	s.report(cause)
	if !s.call.Effect {
		return hostcalls.Failure(hostcalls.HostCallFailed)
	}
	return hostcalls.Failure(s.call.Name + " ran, but its result could not be sent as JSON")
}

// bounded is a failure with a message of any size.
func (s *service) bounded(message string) wire.Answer {
	if len(message) > events.MaxResultBytes {
		return s.tooLarge("error", len(message))
	}
	return hostcalls.Failure(message)
}

func (s *service) tooLarge(what string, size int) wire.Answer {
	return hostcalls.Failure(fmt.Sprintf("%s ran, but its %s has %d bytes, and the limit is %d (16 MiB)", s.call.Name, what, size, events.MaxResultBytes))
}

// carriable reports whether a value is JSON that still decodes inside a message
// and a commit, given encoding/json's limit on depth.
func carriable(value json.RawMessage) bool {
	const maxDepth = 10_000
	if !json.Valid(value) {
		return false
	}
	return bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) < maxDepth/2 ||
		json.Valid(slices.Concat([]byte("[[[[[[[["), value, []byte("]]]]]]]]")))
}
