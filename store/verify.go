package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentgate/store/internal/boltfile"
)

// Verify implements [Reader].
func (j *Journal) Verify(ctx context.Context) (Report, error) { return j.Audit(ctx, AuditQuery{}) }

// Audit implements [Reader]. It checks the journal as one commit left it, while
// writers go on. Its memory follows the number of tasks, not of records.
func (j *Journal) Audit(ctx context.Context, q AuditQuery) (Report, error) {
	if j.imported != nil {
		return j.auditImport(ctx, q)
	}
	a, err := j.verify(ctx, q, false)
	if err != nil {
		return Report{}, err
	}
	if q.Task == 0 {
		a.Size = j.Size()
	}
	return a.Report, nil
}

// verify checks, if toHead is set, that no later record is of q's task.
func (j *Journal) verify(ctx context.Context, q AuditQuery, toHead bool) (*verifier, error) {
	a := &verifier{chain: newChain(q.Task), sought: q.Head, faults: map[contentName]error{}}
	err := within(j.pin, func(l boltfile.Layout) (err error) {
		if q.Task == 0 {
			if err := l.Check(); err != nil {
				return err
			}
		}
		if a.view, err = j.newView(l); err != nil {
			return err
		}
		if a.signed, err = a.signedHead(); err != nil {
			return err
		}
		if q.Task != 0 {
			return a.runTask(ctx, q.Task, toHead)
		}
		return a.run(ctx)
	})
	if err == nil && !a.sought.IsZero() {
		err = headNotFound(a.sought, q.Task)
	}
	a.Key, a.Task, a.Head, a.Locked = j.public, q.Task, a.chain.last.hash, j.key == nil
	return a, err
}

func headNotFound(head Digest, task TaskID) error {
	if task != 0 {
		return &DamageError{Cause: fmt.Sprintf("no record of %s has the hash %s, so that is another task's, or records were cut off or rewritten", task, head.Short())}
	}
	return &DamageError{Cause: fmt.Sprintf("no record has the hash %s, so its tail was cut, or it is an older copy or another journal", head.Short())}
}

// pin begins a read, and finds the pages that it sees.
func (j *Journal) pin() (boltfile.Layout, func(), error) {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	return j.db.BeginWhole()
}

// A verifier is one run of Audit.
type verifier struct {
	*view
	Report
	chain  *chain
	signed point
	// sought is the head that the caller kept, until it is met.
	sought Digest
	// rows is nil without the key, and for one task.
	rows  *indexAudit
	parts int // of records, that were checked
	// faults says what is wrong with content. For one task it has all that was checked.
	faults map[contentName]error
	// later is the first fault that no record is to blame for, or the first record
	// that is too new to fold. It waits, since a wrong record further on may be its cause.
	later error
}

func (a *verifier) run(ctx context.Context) error {
	if err := a.checkAllContent(ctx); err != nil {
		return err
	}
	if a.journal.key != nil {
		a.rows = newIndexAudit(a.view)
	}
	listed := a.listed(a.signed.seq)
	for seq := uint64(1); seq <= a.signed.seq; seq++ {
		h, err := a.next(ctx, seq)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = a.checkSigned(h.point(), a.signed)
		}
		if err != nil {
			return err
		}
		if seq <= listed && a.later == nil && a.threads.Get(threadKey(h.Task, seq)) == nil {
			a.later = unlisted(seq)
		}
	}
	if _, err := a.soundHead(); err != nil {
		return err
	}
	switch checkpoints := int(listed / stride); {
	case a.later != nil:
		return a.later
	case countKeys(a.records) != a.parts+checkpoints+1:
		return &DamageError{Cause: "it holds a part of a record that is not in the chain"}
	case countKeys(a.threads) != int(listed):
		return &DamageError{Cause: "it lists a record under a task whose it is not"}
	case a.rows != nil:
		return a.rows.finish(countKeys(a.index))
	}
	for k := range a.index.From(nil) {
		if checksummed(k, a.index.Get(k)) == nil {
			return indexDamage()
		}
	}
	return nil
}

// next checks a record's place in the chain, its payload and its content.
func (a *verifier) next(ctx context.Context, seq uint64) (header, error) {
	h, err := a.header(seq)
	if err == nil {
		err = a.chain.follow(h)
	}
	if err != nil {
		return h, err
	}
	if a.Records++; h.hash == a.sought {
		a.sought = Digest{}
	}
	sealed := a.part(seq, payloadPart)
	switch {
	case sealed == nil && a.isPruned(h):
		a.Pruned++
		a.parts++
		a.fold(h.record(Withheld{WhyPruned}))
		return h, nil
	case sealed == nil:
		return h, unpruned(seq)
	case Sum(sealed) != h.Sealed:
		return h, alteredPayload(seq)
	}
	a.parts += 2
	if err := a.checkList(ctx, h); err != nil || a.rows == nil {
		return h, err
	}
	payload, err := h.unseal(a.journal.key, sealed)
	if err != nil {
		return h, err
	}
	r, _, err := h.examine(payload)
	if errors.Is(err, errNewer) {
		a.later, err = cmp.Or(a.later, err), nil
	}
	if err == nil {
		a.fold(r)
	}
	return h, err
}

func (a *verifier) fold(r Record) {
	if a.rows != nil && a.later == nil {
		a.later = a.rows.fold(r)
	}
}

// runTask checks a task's records, and that they end where they seem to.
func (a *verifier) runTask(ctx context.Context, task TaskID, toHead bool) error {
	for seq := range a.thread(task, 0) {
		if _, err := a.next(ctx, seq); cmp.Or(err, ctx.Err()) != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	if a.chain.last.seq == 0 {
		return fmt.Errorf("task %s: %w", task, ErrNotFound)
	}
	return a.checkEnd(ctx, task, a.chain.last, toHead)
}

func countKeys(b boltfile.Tree) (n int) {
	for range b.From(nil) {
		n++
	}
	return n
}

// Attest implements [Source]. It signs only what it has verified.
func (j *Journal) Attest(ctx context.Context, task TaskID) (Attestation, error) {
	if j.imported != nil {
		return Attestation{}, errors.New("this is an export already, and only its journal's key can sign another; copy the file")
	} else if j.key == nil {
		return Attestation{}, j.noKey
	}
	a, err := j.verify(ctx, AuditQuery{Task: task}, true)
	if err != nil {
		return Attestation{}, err
	}
	statement := exported{task, a.chain.last, time.Now()}.statement()
	return Attestation{j.public, statement, j.key.Sign(statement)}, nil
}
