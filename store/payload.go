package store

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"agentgate/store/internal/seal"
)

// The limits on a payload, which bound the memory that a hostile one can take.
const (
	maxPayload = 128 << 20
	maxValues  = 4 << 20
)

// An envelope is what a payload holds beside its event and its salt.
type envelope struct {
	// Content is the stored content that the event names.
	Content []Digest `json:"content"`
}

// wrap returns the payload of an event's JSON. Its salt keeps the digest in the
// header from confirming a guess.
func (e envelope) wrap(event []byte) []byte {
	var salt [16]byte
	_, _ = rand.Read(salt[:]) // never fails
	quoted := func(out, raw []byte) []byte { return append(hex.AppendEncode(append(out, '"'), raw), '"') }
	out := quoted(append(make([]byte, 0, 64+67*len(e.Content)+len(event)), `{"salt":`...), salt[:])
	if len(e.Content) > 0 {
		out = append(out, `,"content":[`...)
		for _, d := range e.Content {
			out = append(quoted(out, d[:]), ',')
		}
		out[len(out)-1] = ']'
	}
	return append(append(append(out, eventField...), event...), '}')
}

// eventField opens a payload's last field.
const eventField = `,"event":`

// unwrap returns a payload's envelope, and its event's JSON unparsed.
func unwrap(payload []byte) (e envelope, event []byte, ok bool) {
	before, event, found := bytes.Cut(payload, []byte(eventField))
	event, closed := bytes.CutSuffix(event, []byte("}"))
	ok = found && closed && withinLimits(payload) && json.Unmarshal(append(bytes.Clone(before), '}'), &e) == nil
	return e, event, ok
}

func withinLimits(payload []byte) bool {
	if len(payload) > maxPayload || len(payload) <= maxValues {
		return len(payload) <= maxPayload
	}
	values, quoted := 0, false
	for i := 0; i < len(payload); i++ {
		switch c := payload[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			values++
		}
	}
	return values <= maxValues
}

// unseal returns h's payload, given its stored form.
func (h header) unseal(k *seal.Key, sealed []byte) ([]byte, error) {
	if sealed == nil {
		return nil, unpruned(h.Seq)
	}
	payload, _ := k.Payloads.Open(sealed, nil)
	return payload, h.holds(payload)
}

func (h header) holds(payload []byte) error {
	if Sum(payload) != h.Payload {
		return alteredPayload(h.Seq)
	}
	return nil
}

func alteredPayload(seq uint64) error {
	return &DamageError{seq, "its payload does not match its digest"}
}

func unpruned(seq uint64) error {
	return &DamageError{seq, "its payload is missing, and was not pruned"}
}

// open returns h's record, given its payload.
func (h header) open(payload []byte) (Record, envelope, error) {
	malformed := &DamageError{h.Seq, "its payload is malformed"}
	e, body, ok := unwrap(payload)
	if !ok {
		return Record{}, e, malformed
	}
	event, err := decodeEvent(h.Type, body)
	if err != nil && !errors.Is(err, errNewer) {
		err = malformed
	} else if p, ok := event.(Proposed); ok && p.Request.Kind != "" && !slices.Contains(Kinds(), p.Request.Kind) {
		err = fmt.Errorf("%w: it has a request of kind %q", errNewer, p.Request.Kind)
	}
	return h.record(event), e, err
}

// examine is open for a verifier. It holds a proposal's digest to the stored
// bytes of its request: encoding that again would drop a later version's fields,
// and take a sound record for a forgery.
func (h header) examine(payload []byte) (Record, envelope, error) {
	r, e, err := h.open(payload)
	p, proposed := r.Event.(Proposed)
	if err != nil || !proposed {
		return r, e, err
	}
	var stored struct {
		Request json.RawMessage `json:"request"`
	}
	_, event, _ := unwrap(payload)
	if json.Unmarshal(event, &stored) != nil || p.Digest != Sum(append([]byte(h.Task.String()+"\n"), stored.Request...)) {
		err = &DamageError{h.Seq, "its digest is not that of its request"}
	}
	return r, e, err
}

// digestsIn calls found with each digest that a value holds, at any depth.
func digestsIn(v reflect.Value, found func(Digest)) {
	switch v.Kind() {
	case reflect.Array:
		if v.Type() == reflect.TypeFor[Digest]() && !v.IsZero() {
			found(v.Interface().(Digest))
		}
	case reflect.Pointer:
		digestsIn(v.Elem(), found)
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				digestsIn(field, found)
			}
		}
	case reflect.Slice:
		if kind := v.Type().Elem().Kind(); kind != reflect.Uint8 && kind != reflect.String {
			for i := range v.Len() {
				digestsIn(v.Index(i), found)
			}
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			digestsIn(value, found)
		}
	}
}
