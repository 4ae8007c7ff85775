package ship

import (
	"encoding/json"
	"strings"

	"agentgate/store"
)

// A message is a record as a receiver gets it.
type message struct {
	// Text is a webhook's sentence. It holds nothing that a task wrote.
	Text string `json:"text,omitempty"`
	Host string `json:"host"`
	store.Record
	Policy store.Digest `json:"policy,omitzero"`
	// Cut is set if Event was shortened to fit.
	Cut   bool            `json:"cut,omitempty"`
	Event json.RawMessage `json:"event"`
}

// encode returns m as one line of JSON in at most room bytes. To fit, long
// strings and lists lose their ends, so that every field is still there.
func (m message) encode(room int) (_ []byte, err error) {
	if m.Event, err = json.Marshal(m.Record.Event); err != nil {
		return nil, err
	}
	for keep := room; ; keep /= 2 {
		line, err := json.Marshal(m)
		if err != nil || len(line) <= room || m.Event == nil {
			return line, err
		}
		if m.Cut = true; keep < digestDigits {
			m.Event = nil
		} else if m.Event, err = shorten(m.Event, keep); err != nil {
			return nil, err
		}
	}
}

const (
	digestDigits = 64
	cutMark      = "[cut]"
)

// shorten leaves each string in value keep bytes, and each list an item for every 64 of them.
func shorten(value json.RawMessage, keep int) (_ json.RawMessage, err error) {
	if len(value) <= digestDigits+2 {
		return value, nil
	}
	switch value[0] {
	case '"':
		var text store.Text
		if err := json.Unmarshal(value, &text); err != nil || len(text) <= keep {
			return value, err
		}
		return json.Marshal(store.Text(strings.ToValidUTF8(string(text[:keep]), "") + cutMark))
	case '[':
		var items []json.RawMessage
		if err := json.Unmarshal(value, &items); err != nil {
			return nil, err
		}
		items = items[:min(len(items), keep/digestDigits)]
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = shorten(items[i], keep)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(items)
	case '{':
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(value, &fields); err != nil {
			return nil, err
		}
		for name, field := range fields {
			if fields[name], err = shorten(field, keep); err != nil {
				return nil, err
			}
		}
		return json.Marshal(fields)
	}
	return value, nil
}
