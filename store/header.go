package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"
)

// A header is the part of a record that is chained, and is not encrypted. Its
// hash covers its stored bytes, so a later format can add a field.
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
	// Payload is the digest of the salted payload, which an export carries.
	// Sealed and Contents are those of the encrypted payload and of the list of
	// content, which the database holds. So neither needs a secret to verify.
	Payload  Digest `json:"payload"`
	Sealed   Digest `json:"sealed"`
	Contents Digest `json:"contents"`

	hash Digest
}

// maxHeader is the size past which a header is taken for damage.
const maxHeader = 8 << 10

func (h header) point() point { return point{h.Seq, h.hash} }

// encode sets h's hash, and returns the hash and the header as they are stored.
// It writes the JSON by hand because every writer waits while it runs.
func (h *header) encode() []byte {
	out := make([]byte, sha256.Size, 576)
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
	digest("sealed", h.Sealed)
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

// parseHeader reads a stored header, and blames seq if it cannot.
func parseHeader(seq uint64, stored []byte) (h header, err error) {
	if h.hash, err = headerHash(seq, stored); err != nil {
		return h, err
	}
	if len(stored) > maxHeader || json.Unmarshal(stored[sha256.Size:], &h) != nil || h.Task != taskOf(stored) {
		return h, &DamageError{seq, "its header is malformed"}
	}
	return h, nil
}

func openHeader(seq uint64, stored []byte) (header, error) {
	h, err := parseHeader(seq, stored)
	if err == nil && h.Seq != seq {
		err = &DamageError{seq, "another record stands in its place"}
	}
	return h, err
}

// skim finds a field of a stored header without parsing the rest. A quote
// within a value is escaped, so no value can pass for a field.
func skim(stored []byte, opening string) []byte {
	_, rest, _ := bytes.Cut(stored[min(len(stored), sha256.Size):], []byte(opening))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

func taskOf(stored []byte) (id TaskID) {
	_ = id.UnmarshalText(skim(stored, `,"task":"`)) // no task, if it is malformed
	return id
}

func (h header) record(e Event) Record {
	return Record{Seq: h.Seq, Time: h.Time, Task: h.Task, Type: h.Type, Actor: Actor(h.Actor), Hash: h.hash, Event: e}
}
