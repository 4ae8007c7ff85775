package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"go.etcd.io/bbolt"

	"agentgate/store"
)

// measureCommit holds one writer's durable records against bare bbolt's durable
// values of the same size, and many writers against one.
func measureCommit(r *rig) ([]figure, error) {
	const writers, each = 32, 100
	db, err := bbolt.Open(r.path("bare.db"), 0o600, nil)
	if err != nil {
		return nil, err
	}
	r.onClose(db.Close)
	journal, err := store.Open(r.path("journal"))
	if err != nil {
		return nil, err
	}
	r.onClose(journal.Close)
	for range writers {
		if err := journal.Append(journal.NewTask(), store.BySupervisor, store.Created{}); err != nil {
			return nil, err
		}
	}

	// perWrite times so many writers together, and returns the time for each write.
	perWrite := func(writers int, write func(store.TaskID) error) trial {
		return func() (time.Duration, error) {
			var work sync.WaitGroup
			errs := make([]error, writers)
			begin := time.Now()
			for i := range writers {
				work.Go(func() {
					for n := 0; n < each && errs[i] == nil; n++ {
						errs[i] = write(store.TaskID(i + 1))
					}
				})
			}
			work.Wait()
			return time.Since(begin) / time.Duration(writers*each), errors.Join(errs...)
		}
	}
	record := func(task store.TaskID) error {
		return journal.Append(task, store.ByPolicy, store.Judged{Kind: store.KindExec, Subject: store.Words{"git", "status"}, Verdict: store.Allow, Rule: "exec.default"})
	}
	s, err := interleave(r.rounds(25), perWrite(1, func(store.TaskID) error { return db.Update(appendValue) }), perWrite(1, record), perWrite(writers, record))
	if err != nil {
		return nil, err
	}
	return []figure{
		rate("Journal: one writer's durable records", s[1].median(), "bare bbolt", s[0].median(), 0.8),
		rate("Journal: 32 writers together", s[2].median(), "one writer", s[1].median(), 8),
	}, nil
}

// appendValue writes as many bytes as a small record has, under ascending keys.
func appendValue(tx *bbolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte("records"))
	if err != nil {
		return err
	}
	n, err := bucket.NextSequence()
	return errors.Join(err, bucket.Put(fmt.Appendf(nil, "%09d", n), make([]byte, 640)))
}

// rate holds how often something is done to at least so many times its baseline.
func rate(work string, each time.Duration, against string, baseline time.Duration, least float64) figure {
	perSecond := func(each time.Duration) string { return digits(1/each.Seconds()) + "/s" }
	ratio := float64(baseline) / float64(each)
	return figure{
		work: work, value: perSecond(each), baseline: against + ": " + perSecond(baseline),
		ratio: digits(ratio) + "×", target: fmt.Sprintf("≥ %g×", least), met: ratio >= least,
	}
}

// measureHistory holds commands on a journal of a million records against the
// same on one of a thousand.
func measureHistory(r *rig) ([]figure, error) {
	many, label := 1_000_000, "A million records: "
	if r.quick {
		many, label = many/5, "200,000 records: "
	}
	homes := []string{r.path("few"), r.path("many")}
	for i, records := range []int{1000, many} {
		r.onClose(func() error { _, err := r.timeAt(homes[i], "daemon", "stop"); return err })
		if err := writeHistory(homes[i], records); err != nil {
			return nil, err
		}
	}
	syscall.Sync()

	// In this order, since each finds the supervisor as the one before left it.
	steps := []struct {
		work string
		args []string
	}{
		{"one task's replay, from the file", []string{"replay", "t2", "--plain"}},
		{"starting the supervisor", []string{"pending"}},
		{"`pending`", []string{"pending"}},
		{"one task's replay, from the supervisor", []string{"replay", "t2", "--plain"}},
		{"", []string{"daemon", "stop"}},
	}
	var trials []trial
	for _, home := range homes {
		for _, step := range steps {
			trials = append(trials, func() (time.Duration, error) { return r.timeAt(home, step.args...) })
		}
	}
	s, err := interleave(r.rounds(15), trials...)
	if err != nil {
		return nil, err
	}
	var figures []figure
	for i, step := range steps[:len(steps)-1] {
		figures = append(figures, relative(label+step.work, s[len(steps)+i].median(), "a thousand", s[i].median(), 2))
	}
	peak, took, err := r.verifyAt(homes[1])
	verified := memory(label+"`verify`'s peak memory", peak, 150*mebibyte)
	verified.baseline = "(it took " + duration(took) + ")"
	return append(figures, verified), err
}

func (r *rig) timeAt(home string, args ...string) (time.Duration, error) {
	cmd := r.command("", r.program, args...)
	cmd.Env, cmd.Stderr = append(slices.Clip(r.env), "AGENTGATE_HOME="+home), new(strings.Builder)
	took, err := timed(cmd.Run)
	if err != nil {
		return 0, fmt.Errorf("agentgate %s: %w: %s", strings.Join(args, " "), err, cmd.Stderr)
	}
	return took, nil
}

// verifyAt watches the peak as it runs, since the one that a process reports at
// its end includes its parent's.
func (r *rig) verifyAt(home string) (peak int64, took time.Duration, err error) {
	cmd := r.command("", r.program, "verify", "--journal", home)
	cmd.Stderr = os.Stderr
	begin := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	for now := int64(0); err == nil; now, err = process(cmd.Process.Pid).peak() {
		peak = max(peak, now)
		time.Sleep(10 * time.Millisecond)
	}
	return peak, time.Since(begin), cmd.Wait()
}

// writeHistory records tasks of 200 records each. The first leaves its change pending.
func writeHistory(home string, records int) error {
	journal, err := store.Open(home)
	if err != nil {
		return err
	}
	output := store.Output{Chunks: []store.Chunk{{Time: time.Now(), Stream: store.Stdout, Data: []byte("ok  example.com/project/package  0.012s\n")}}}
	for n := 0; n < records && err == nil; n += 200 {
		task := journal.NewTask()
		var after store.Entry
		if after.Content, after.Size, err = journal.Put(strings.NewReader(task.String() + "\n")); err != nil {
			break
		}
		request := store.Request{Kind: store.KindChange, Title: "add a file", Change: &store.Change{Files: []store.File{
			{Path: "file", Status: store.Added, After: after, Form: store.FormText, Hunks: []store.Hunk{{{NewEnd: 1}}}},
		}}}
		p := store.Proposed{Proposal: journal.NewProposal(), Digest: request.Sum(task), Request: request}
		var last store.Event = store.Decision{Proposal: p.Proposal, Digest: p.Digest, State: store.Denied}
		if task == 1 {
			last = store.Notice{}
		}
		err = journal.Append(task, store.BySupervisor, slices.Concat(
			[]store.Event{store.Created{Setup: store.Setup{Command: store.Words{"go", "test"}}}},
			slices.Repeat([]store.Event{output}, 196), []store.Event{p, store.Ended{State: store.Done}, last})...)
	}
	return errors.Join(err, journal.Close())
}
