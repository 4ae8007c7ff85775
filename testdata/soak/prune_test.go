package soak

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"agentgate/store"
)

// TestPrunes kills the supervisor at a random moment of a prune.
func TestPrunes(t *testing.T) {
	r := newRig(t)
	const each = 20
	pending := r.addTasks(1, true)[0]
	tookWhole, done := 200*time.Millisecond, 0
	for round, random := range r.rounds(50) {
		added := r.addTasks(each, false)
		r.run("ls")
		before, supervisor := ask[store.Report](r, "verify"), r.status().PID
		prune := r.command(t.Context(), "prune", "--older-than", "0s")
		r.check(prune.Start())
		r.await("the prune to begin", func() bool {
			_, err := os.Stat(filepath.Join(r.home, store.FileName+".next"))
			return err == nil || r.status().JournalSize < before.Size
		})
		time.Sleep(time.Duration(random.Int64N(int64(tookWhole))))
		r.check(syscall.Kill(supervisor, syscall.SIGKILL))
		acknowledged := prune.Wait() == nil

		r.run("verify", "--head", before.Head.String(), "--key", before.Key.String())
		left := ask[[]store.Task](r, "ls")
		if len(left) != 1 && (acknowledged || len(left) != 1+each) || left[0].ID != pending {
			t.Errorf("%d tasks are left of %d; the prune was acknowledged: %t", len(left), 1+each, acknowledged)
		}
		// The kills close in on the moment of the rename.
		if len(left) == 1 {
			tookWhole, done = max(tookWhole*2/3, time.Millisecond), done+1
		} else {
			tookWhole = tookWhole * 3 / 2
			r.run("export", added[0].String(), "-o", filepath.Join(r.work, "kept.journal"))
		}

		r.run("prune", "--older-than", "0s")
		r.run("diff", "p1")
		if files, _ := filepath.Glob(filepath.Join(r.home, "journal.content", "*", "????????????*")); len(files) != 1 {
			t.Errorf("%d files of content are left, and one is needed", len(files))
		}
		t.Logf("kill %d: %d prunes had happened", round, done)
		r.run("daemon", "stop")
	}
}

// addTasks records ended tasks, each with a change that adds a large file.
func (r *rig) addTasks(count int, pending bool) (ids []store.TaskID) {
	journal, err := store.Open(r.home)
	r.check(err)
	for range count {
		var after store.Entry
		after.Content, after.Size, err = journal.Put(io.LimitReader(rand.Reader, 300<<10))
		id := journal.NewTask()
		request := store.Request{Kind: store.KindChange, Change: &store.Change{Files: []store.File{
			{Path: "file", Status: store.Added, After: after, Form: store.FormBinary},
		}}}
		p := store.Proposed{Proposal: journal.NewProposal(), Digest: request.Sum(id), Request: request}
		events := slices.Concat([]store.Event{store.Created{}, p}, slices.Repeat([]store.Event{store.Notice{}}, 10), []store.Event{store.Ended{State: store.Done}})
		if !pending {
			events = append(events, store.Decision{Proposal: p.Proposal, Digest: p.Digest, State: store.Denied})
		}
		r.check(errors.Join(err, journal.Append(id, store.BySupervisor, events...)))
		ids = append(ids, id)
	}
	r.check(journal.Close())
	return ids
}
