package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// A Reader reads a journal: one that is open here, or the supervisor's. No
// call holds anything after it returns, so a slow reader delays no writer.
type Reader interface {
	ContentReader
	// Tasks returns every task that is not removed, oldest first.
	Tasks(ctx context.Context) ([]Task, error)
	// Task finds a task by id, or by name if it is not removed.
	Task(ctx context.Context, idOrName string) (Task, error)
	Proposal(ctx context.Context, id ProposalID) (Proposal, error)
	// Proposals returns the matching proposals, oldest first.
	Proposals(ctx context.Context, q ProposalQuery) ([]Proposal, error)
	// Records returns the next page of matching records. An empty page is the end.
	Records(ctx context.Context, q RecordQuery) ([]Record, error)
	// Verify checks the chain and its signatures, the stored content and the index.
	Verify(ctx context.Context) (Report, error)
	// Audit is Verify for one task, or against a head that was kept elsewhere.
	Audit(ctx context.Context, q AuditQuery) (Report, error)
}

// A ContentReader opens stored content by its digest.
type ContentReader interface {
	// Content's reader fails with a [*DamageError] in place of io.EOF if the
	// bytes do not have that digest.
	Content(ctx context.Context, d Digest) (io.ReadCloser, error)
}

// Contents is content that can be added to.
type Contents interface {
	ContentReader
	// Put stores r's bytes, in constant memory. They can be read at once, and
	// are durable no later than the next record.
	Put(r io.Reader) (d Digest, size int64, err error)
}

// ReadContent returns all of the content that d names. The zero digest names
// no bytes.
func ReadContent(ctx context.Context, from ContentReader, d Digest) ([]byte, error) {
	if d.IsZero() {
		return nil, nil
	}
	r, err := from.Content(ctx, d)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// A ProposalQuery picks proposals. Its zero value picks all.
type ProposalQuery struct {
	Task TaskID `json:"task,omitempty"`
	// Pending picks only the undecided ones, and Decided only the others.
	Pending bool `json:"pending,omitempty"`
	Decided bool `json:"decided,omitempty"`
	// Granted picks only those whose approval made a grant that is not revoked.
	Granted bool `json:"granted,omitempty"`
	// Last keeps only this many of the newest.
	Last int `json:"last,omitempty"`
}

// A RecordQuery picks records. Its zero value picks all, from the first.
type RecordQuery struct {
	Task TaskID `json:"task,omitempty"`
	// After is the Seq of the last record that the caller has.
	After uint64 `json:"after,omitempty"`
	// NoOutput leaves out [Output] records, which are most of a journal's bytes.
	NoOutput bool `json:"no_output,omitempty"`
	// NoExecs leaves out [Execs] and [Connections] records, which are most of the rest.
	NoExecs bool `json:"no_execs,omitempty"`
	// HeadersOnly needs no key, and makes every event a [Withheld].
	HeadersOnly bool `json:"headers_only,omitempty"`
}

// An AuditQuery says what to verify. Its zero value is the whole journal.
type AuditQuery struct {
	// Task has just that task's records and content checked, in a time that
	// does not follow the journal's size.
	Task TaskID `json:"task,omitempty"`
	// Head must be the hash of one of the records.
	Head Digest `json:"head,omitzero"`
}

// A Report describes a journal that passed verification.
type Report struct {
	Records uint64 `json:"records"`
	// Head is the hash of the last record.
	Head Digest `json:"head"`
	// Contents counts the stored contents that were checked. Unchecked counts
	// those that lie beside the database, when it was copied without them.
	Contents  int `json:"contents"`
	Unchecked int `json:"unchecked"`
	// Key is the key that signed it.
	Key PublicKey `json:"key"`
	// Pruned counts the records that have only their headers.
	Pruned uint64 `json:"pruned"`
	// Task is set if the report is of that task's records alone.
	Task TaskID `json:"task,omitzero"`
	// Locked is set if the secret key was not at hand, so that the index could not
	// be compared with the records.
	Locked bool `json:"locked,omitempty"`
	// Size is the bytes that a whole journal takes, and Exported is when an export was made.
	Size     int64     `json:"size,omitempty"`
	Exported time.Time `json:"exported,omitzero"`
}

// ErrNotFound is wrapped by the error for an unknown task, proposal or content.
var ErrNotFound = errors.New("not found")

// A DamageError says that a journal is damaged, altered or not a journal.
type DamageError struct {
	// Seq is the first record that is wrong, or 0 if no record is to blame.
	Seq   uint64
	Cause string
}

func (e *DamageError) Error() string {
	if e.Seq == 0 {
		return "the journal is damaged or altered: " + e.Cause
	}
	return fmt.Sprintf("the journal is damaged or altered at record %d: %s", e.Seq, e.Cause)
}
