package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// An object is JSON on its way out.
type object = map[string]any

func encode[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

type api struct {
	name   string
	whole  func(reply) object
	stream func(*stream, reply)
}

func apiAt(path string) (api, bool) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return api{"anthropic", anthropicMessage, streamAnthropic}, true
	case strings.HasSuffix(path, "/responses"):
		return api{"responses", response, streamResponse}, true
	case strings.HasSuffix(path, "/chat/completions"):
		return api{"chat", completion, streamCompletion}, true
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		return api{"gemini", candidate, streamCandidates}, true
	}
	return api{name: "-"}, false
}

type stream struct {
	w http.ResponseWriter
	// midway is called after the first word of a text.
	midway func()
}

func (s *stream) data(value object) {
	fmt.Fprintf(s.w, "data: %s\n\n", encode(value))
	_ = http.NewResponseController(s.w).Flush() // the client may have gone
}

func (s *stream) event(name string, value object) {
	value["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(value)
}

func (s *stream) words(text string, send func(string)) {
	for i, word := range strings.SplitAfter(text, " ") {
		if send(word); i == 0 {
			s.midway()
		}
	}
}
