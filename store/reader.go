package store

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	// Verify checks the chain, the index and the stored content.
	Verify(ctx context.Context) (Report, error)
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
