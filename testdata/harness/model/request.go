package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A request holds what matters of a body in any of the four APIs.
type request struct {
	Model                     string
	Stream                    bool
	Tools                     []tool
	Messages, Input, Contents messages

	OutputConfig     struct{ Format struct{ Schema *schema } } `json:"output_config"`
	Text             struct{ Format struct{ Schema *schema } }
	GenerationConfig struct{ ResponseJSONSchema, ResponseSchema *schema }
}

type message struct {
	Role, Type string
	Tools      []tool
	raw        json.RawMessage
}

type messages []message

func (m *messages) UnmarshalJSON(data []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		list = []json.RawMessage{encode(object{"role": "user", "content": json.RawMessage(data)})}
	}
	for _, raw := range list {
		one := message{raw: raw}
		if err := json.Unmarshal(raw, &one); err != nil {
			return err
		}
		*m = append(*m, one)
	}
	return nil
}

func (r *request) history() []message { return slices.Concat(r.Messages, r.Input, r.Contents) }

func (r *request) offered() []tool {
	tools := r.Tools
	for _, m := range r.Input {
		tools = append(slices.Clip(tools), m.Tools...)
	}
	return flatten(tools, "")
}

func (r *request) wanted() *schema {
	return cmp.Or(r.OutputConfig.Format.Schema, r.Text.Format.Schema, r.GenerationConfig.ResponseJSONSchema, r.GenerationConfig.ResponseSchema)
}

// aside reports whether the request is outside the conversation, as one for a title is.
func (r *request) aside() bool { return len(r.offered()) == 0 || r.wanted() != nil }

// news returns what was added since the model last spoke.
func (r *request) news() []message {
	history := r.history()
	for i, m := range slices.Backward(history) {
		if m.Role == "assistant" || m.Role == "model" || strings.HasSuffix(m.Type, "_call") {
			return history[i+1:]
		}
	}
	return history
}

// words returns the strings in messages, unquoted, one after another.
func words(list []message) string {
	var all []string
	for _, m := range list {
		tokens := json.NewDecoder(strings.NewReader(string(m.raw)))
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			if text, ok := token.(string); ok {
				all = append(all, text)
			}
		}
	}
	return strings.Join(all, " ")
}

type schema struct {
	Type       json.RawMessage
	Enum       []json.RawMessage
	Properties map[string]*schema
}

// example returns the plainest value that fits.
func (s *schema) example() json.RawMessage {
	switch kind := strings.ToLower(string(s.Type)); {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case strings.Contains(kind, "object"):
		fields := object{}
		for name, field := range s.Properties {
			fields[name] = field.example()
		}
		return encode(fields)
	case strings.Contains(kind, "array"):
		return json.RawMessage("[]")
	case strings.Contains(kind, "boolean"):
		return json.RawMessage("false")
	case strings.Contains(kind, "integer"), strings.Contains(kind, "number"):
		return json.RawMessage("1")
	}
	return encode(asideText)
}
