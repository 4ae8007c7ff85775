package store

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

// eventTypes is the table of the events that a journal can hold.
var eventTypes = sync.OnceValue(func() map[Type]reflect.Type {
	types := map[Type]reflect.Type{}
	for _, e := range []Event{
		Created{}, Started{}, Output{}, Paused{}, Stopping{}, Ended{}, Removed{}, Released{},
		Judged{}, Proposed{}, Awaited{}, Decision{}, Outcome{}, Undo{}, CheckResult{},
		Sampled{}, Aside{},
		Refreshed{}, Settled{}, Notice{}, Trusted{}, Pruned{},
		Spawned{}, Sent{}, Received{},
		Execs{}, Revoked{}, Told{}, Tightened{}, Alert{},
		Connections{}, Credential{}, Serving{}, Pinned{}, Called{}, Answered{},
		Counted{},
		Acted{},
	} {
		types[e.eventType()] = reflect.TypeOf(e)
	}
	return types
})

func encodeEvent(e Event) ([]byte, error) {
	if e == nil || reflect.TypeOf(e).Kind() != reflect.Struct || eventTypes()[e.eventType()] != reflect.TypeOf(e) {
		return nil, refusef("%T is not in the table of events", e)
	}
	return json.Marshal(e)
}

func decodeEvent(t Type, data []byte) (Event, error) {
	goType, ok := eventTypes()[t]
	if !ok {
		return nil, fmt.Errorf("%w: it has a record of type %q", errNewer, t)
	}
	event := reflect.New(goType)
	if err := json.Unmarshal(data, event.Interface()); err != nil {
		return nil, err
	}
	return event.Elem().Interface().(Event), nil
}

// UnmarshalJSON implements [json.Unmarshaler]. The record's type picks its event.
func (r *Record) UnmarshalJSON(data []byte) (err error) {
	type fields Record
	var raw struct {
		fields
		Event json.RawMessage `json:"event"`
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*r = Record(raw.fields)
	if withheld, ok := withheldIn(raw.Event); ok {
		r.Event = withheld
		return nil
	}
	r.Event, err = decodeEvent(raw.Type, raw.Event)
	return err
}
