package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// A Source is a [Reader] that can be exported.
type Source interface {
	Reader
	// Attest verifies a task, or all if it is zero, and signs for its last record.
	Attest(ctx context.Context, task TaskID) (Attestation, error)
	// Originals is [Reader.Records] in the bytes that are hashed.
	Originals(ctx context.Context, q RecordQuery) ([]Original, error)
}

// An Attestation is a journal's signed word on where an export must end.
type Attestation struct {
	Key       PublicKey `json:"key"`
	Statement string    `json:"statement"`
	Signature []byte    `json:"signature"`
}

// An Original is a record's hash and header, and its payload unless that was pruned.
type Original struct {
	Header  []byte `json:"header"`
	Payload []byte `json:"payload,omitempty"`
}

// Originals implements [Source].
func (j *Journal) Originals(ctx context.Context, q RecordQuery) ([]Original, error) {
	q.HeadersOnly = false
	return pageOf(ctx, j, q, func(v *view, h header) (Original, int, error) {
		payload, err := v.payload(h)
		return Original{v.part(h.Seq, headerPart), payload}, len(payload), err
	})
}

// exported is what an attestation states.
type exported struct {
	task TaskID
	last point
	time time.Time
}

func (e exported) statement() string {
	scope := "all"
	if e.task != 0 {
		scope = e.task.String()
	}
	return e.last.statement("export "+scope) + " " + e.time.UTC().Format(time.RFC3339)
}

func parseExported(statement string) (e exported, ok bool) {
	var scope, hash, when string
	_, _ = fmt.Sscanf(statement, "agentgate 1 export %s %d %s %s", &scope, &e.last.seq, &hash, &when)
	// What is malformed does not come out the same.
	_, _ = e.task.UnmarshalText([]byte(scope)), e.last.hash.UnmarshalText([]byte(hash))
	e.time, _ = time.Parse(time.RFC3339, when)
	return e, e.statement() == statement
}

const (
	exportMagic = "agentgate export "
	// dataLine is the most content that one line of an export holds.
	dataLine = 48 << 10
)

// Export writes one task's records, or all if task is zero, with the content
// that they name and a signature. [OpenExport] reads the result with no key.
func Export(ctx context.Context, to io.Writer, from Source, task TaskID) error {
	signed, err := from.Attest(ctx, task)
	if err != nil {
		return err
	}
	stated, _ := parseExported(signed.Statement)
	x := exporter{from: from, out: bufio.NewWriterSize(to, 64<<10), sent: map[Digest]bool{}, owed: owedPrunes{}}
	x.linef("%s%d\nkey %s\nsigned %x %s", exportMagic, formatVersion, signed.Key, signed.Signature, signed.Statement)
	for q := (RecordQuery{Task: task}); q.After < stated.last.seq; {
		page, err := from.Originals(ctx, q)
		if err != nil {
			return err
		} else if len(page) == 0 {
			return &DamageError{stated.last.seq, "it is missing"}
		}
		for i := 0; i < len(page) && q.After < stated.last.seq; i++ {
			if q.After, err = x.record(ctx, page[i]); err != nil {
				return err
			}
		}
	}
	if x.owed.settled() != nil {
		return errors.New("the journal was pruned during the export; try again")
	}
	x.linef("end")
	return x.out.Flush()
}

type exporter struct {
	from Source
	// out keeps its first error, and returns it from every later call.
	out  *bufio.Writer
	sent map[Digest]bool
	owed owedPrunes
}

func (x *exporter) linef(format string, args ...any) { fmt.Fprintf(x.out, format+"\n", args...) }

func (x *exporter) record(ctx context.Context, o Original) (seq uint64, err error) {
	h, err := parseHeader(0, o.Header)
	if err != nil {
		return 0, err
	}
	e, _, _ := unwrap(o.Payload)
	for _, d := range e.Content {
		if err := x.content(ctx, d); err != nil {
			return 0, err
		}
	}
	x.linef("record %s %s", h.hash, o.Header[sha256.Size:])
	if o.Payload == nil {
		_, err = x.out.WriteString("pruned\n")
	} else {
		_, err = fmt.Fprintf(x.out, "payload %s\n", o.Payload)
	}
	return h.Seq, errors.Join(err, x.owed.note(h, o.Payload == nil))
}

func (x *exporter) content(ctx context.Context, d Digest) error {
	if x.sent[d] {
		return nil
	}
	x.sent[d] = true
	r, err := x.from.Content(ctx, d)
	if err != nil {
		return err
	}
	defer r.Close()
	x.linef("content %s", d)
	for {
		var line strings.Builder
		n, err := io.CopyN(&line, r, dataLine)
		if n > 0 {
			if _, err := fmt.Fprintf(x.out, "data %s\n", base64.StdEncoding.EncodeToString([]byte(line.String()))); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// owedPrunes holds, for each task whose prune record has yet to come, the first
// record that lacks its payload.
type owedPrunes map[TaskID]uint64

func (o owedPrunes) note(h header, withheld bool) error {
	switch {
	case withheld && !prunable(h):
		return unpruned(h.Seq)
	case withheld && o[h.Task] == 0:
		o[h.Task] = h.Seq
	case h.Type == (Pruned{}).eventType():
		delete(o, h.Task)
	}
	return nil
}

func (o owedPrunes) settled() error {
	var first uint64
	for _, seq := range o {
		if first == 0 || seq < first {
			first = seq
		}
	}
	if first != 0 {
		return unpruned(first)
	}
	return nil
}
