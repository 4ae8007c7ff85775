package main

import (
	"cmp"
	"crypto/rand"
	"time"

	"go.etcd.io/bbolt"

	"agentgate/runner"
	"agentgate/store"
)

// measureApprove holds the time from an approval to the output of the program
// that it lets start against the one durable write that it cannot do without.
func measureApprove(r *rig) ([]figure, error) {
	if err := r.project("project", 1); err != nil {
		return nil, err
	}
	w, err := r.worker("project", "waiter", `exec: {ask: ["uname *"]}`, "uname")
	if err != nil {
		return nil, err
	}
	db, err := bbolt.Open(r.path("bare.db"), 0o600, nil)
	if err != nil {
		return nil, err
	}
	r.onClose(db.Close)

	approval := func(approve func(store.ProposalID) error) trial {
		return func() (time.Duration, error) {
			if err := w.begin(); err != nil {
				return 0, err
			}
			p, err := r.pending(1)
			if err != nil {
				return 0, err
			}
			approved := make(chan error, 1)
			took, err := timed(func() error {
				go func() {
					err := approve(p.ID)
					if approved <- err; err != nil {
						w.end() // or it would be waited for in vain
					}
				}()
				return w.done()
			})
			return took, cmp.Or(<-approved, err)
		}
	}
	s, err := interleave(r.rounds(101),
		func() (time.Duration, error) { return timed(func() error { return db.Update(putRecord) }) },
		approval(func(id store.ProposalID) error {
			_, err := r.client.Approve(r.ctx, runner.Approval{Proposal: id})
			return err
		}),
		approval(func(id store.ProposalID) error { return r.do("", r.program, "approve", id.String()) }),
	)
	if err != nil {
		return nil, err
	}
	const against = "one bbolt commit"
	return []figure{
		relative("Approval to a waiting task going on, as the console sends it", s[1].median(), against, s[0].median(), 3),
		relative("The same, from starting `agentgate approve`", s[2].median(), against, s[0].median(), 3),
	}, nil
}

func putRecord(tx *bbolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte("records"))
	if err != nil {
		return err
	}
	return bucket.Put([]byte(rand.Text()), make([]byte, 256))
}
