package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"
)

// A header is the part of a record that is chained. Its hash covers its stored
// bytes, so a later format can add a field.
type header struct {
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time"`
	Task  TaskID    `json:"task"`
	Type  Type      `json:"type"`
	Actor Text      `json:"actor"`
	// Prev and TaskPrev are the hashes of the header before, in the journal and
	// in the task.
	Prev     Digest `json:"prev"`
	TaskPrev Digest `json:"task_prev"`
	// Payload and Contents are salted digests, of the event and of the list of
	// content that was stored with it. Without the salt they confirm no guess.
	Payload  Digest `json:"payload"`
	Contents Digest `json:"contents"`

	hash Digest
}

const saltSize = 16

// salted returns a stored payload or list: a form, a new salt and the body.
func salted(body []byte) []byte {
	var salt [saltSize]byte
	_, _ = rand.Read(salt[:]) // never fails
	return slices.Concat([]byte{formPlain}, salt[:], body)
}

// unsalted returns the body of what salted made, if it has the digest want.
func unsalted(stored []byte, want Digest) (body []byte, ok bool) {
	if len(stored) <= saltSize || stored[0] != formPlain || saltedSum(stored) != want {
		return nil, false
	}
	return stored[1+saltSize:], true
}

func saltedSum(stored []byte) Digest { return Sum(stored[1:]) }

// seal sets h's hash, and returns the hash and the header as they are stored.
// It writes the JSON by hand because every writer waits while it runs.
func (h *header) seal() []byte {
	out := make([]byte, sha256.Size, 512)
	out = strconv.AppendUint(append(out, `{"seq":`...), h.Seq, 10)
	out = append(h.Time.AppendFormat(append(out, `,"time":"`...), time.RFC3339Nano), '"')
	field := func(name string) []byte { return append(append(append(out, `,"`...), name...), `":`...) }
	if h.Task != 0 {
		out = Text(h.Task.String()).appendJSON(field("task"))
	}
	out = Text(h.Type).appendJSON(field("type"))
	out = h.Actor.appendJSON(field("actor"))
	digest := func(name string, d Digest) {
		if !d.IsZero() {
			out = append(hex.AppendEncode(append(field(name), '"'), d[:]), '"')
		}
	}
	digest("prev", h.Prev)
	digest("task_prev", h.TaskPrev)
	digest("payload", h.Payload)
	digest("contents", h.Contents)
	out = append(out, '}')
	h.hash = Sum(out[sha256.Size:])
	copy(out, h.hash[:])
	return out
}

// headerHash returns a stored header's hash, once it has checked it.
func headerHash(seq uint64, stored []byte) (Digest, error) {
	if stored == nil {
		return Digest{}, &DamageError{seq, "it is missing"}
	}
	if len(stored) < sha256.Size || Digest(stored) != Sum(stored[sha256.Size:]) {
		return Digest{}, &DamageError{seq, "its header does not match its hash"}
	}
	return Digest(stored), nil
}

func openHeader(seq uint64, stored []byte) (h header, err error) {
	if h.hash, err = headerHash(seq, stored); err != nil {
		return h, err
	}
	if json.Unmarshal(stored[sha256.Size:], &h) != nil {
		return h, &DamageError{seq, "its header is malformed"}
	}
	if h.Seq != seq {
		return h, &DamageError{seq, "another record stands in its place"}
	}
	return h, nil
}

// open returns h's record, given its stored payload.
func (h header) open(payload []byte) (Record, error) {
	if payload == nil {
		return Record{}, &DamageError{h.Seq, "its payload is missing"}
	}
	body, ok := unsalted(payload, h.Payload)
	if !ok {
		return Record{}, &DamageError{h.Seq, "its payload does not match its digest"}
	}
	event, err := decodeEvent(h.Type, body)
	if err != nil && !errors.Is(err, ErrNewer) {
		err = &DamageError{h.Seq, "its payload is malformed"}
	}
	return h.record(event), err
}

func (h header) record(e Event) Record {
	return Record{Seq: h.Seq, Time: h.Time, Task: h.Task, Type: h.Type, Actor: Actor(h.Actor), Hash: h.hash, Event: e}
}
