package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"go.etcd.io/bbolt"
)

// BenchmarkCommit compares durable records with bare bbolt's durable values of
// the same size, keys ascending.
func BenchmarkCommit(b *testing.B) {
	b.Run("bbolt", func(b *testing.B) {
		db := must(bbolt.Open(filepath.Join(b.TempDir(), "bare.db"), 0o600, nil))
		defer db.Close()
		value := make([]byte, 512)
		for b.Loop() {
			check(b, db.Update(func(tx *bbolt.Tx) error {
				bucket := must(tx.CreateBucketIfNotExists([]byte("records")))
				return bucket.Put([]byte(key("", must(bucket.NextSequence()))), value)
			}))
		}
	})
	for _, writers := range []int{1, 32} {
		b.Run(fmt.Sprintf("writers=%d", writers), func(b *testing.B) {
			j := openIn(b, b.TempDir())
			for range writers {
				check(b, j.Append(j.NewTask(), BySupervisor, named("")))
			}
			var work sync.WaitGroup
			var begun atomic.Int64
			b.ResetTimer()
			for n := range writers {
				work.Go(func() {
					for begun.Add(1) <= int64(b.N) {
						if err := j.Append(TaskID(n+1), ByPolicy, Judged{KindCommand, Words{"git", "status"}, "", Ask, "default"}); err != nil {
							b.Error(err)
						}
					}
				})
			}
			work.Wait()
		})
	}
}

// BenchmarkSize shows what the number of records costs an open, with a read of
// the pending proposals and of one task's records; and what it costs Verify.
func BenchmarkSize(b *testing.B) {
	for _, records := range []int{1000, 1000_000} {
		b.Run(fmt.Sprintf("records=%d", records), func(b *testing.B) {
			dir := b.TempDir()
			j := openIn(b, dir)
			j.db.NoSync = true
			for range records / 200 {
				task := j.NewTask()
				p := changeOf(task, j.NewProposal())
				events := slices.Concat([]Event{named(""), p, decision(p, Denied)}, slices.Repeat([]Event{outputOf(40)}, 197))
				check(b, j.Append(task, BySupervisor, events...))
			}
			check(b, j.Append(1, BySupervisor, changeOf(1, j.NewProposal())))
			check(b, j.Close())
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					j := must(Open(dir))
					must(j.Proposals(b.Context(), ProposalQuery{Pending: true}))
					must(j.Records(b.Context(), RecordQuery{Task: 2}))
					check(b, j.Close())
				}
			})
			b.Run("verify", func(b *testing.B) {
				for b.Loop() {
					must(verifyAt(dir))
				}
			})
		})
	}
}

// BenchmarkUpdate records a small change to a small and to a large proposal.
func BenchmarkUpdate(b *testing.B) {
	for _, files := range []int{1, 5000} {
		b.Run(fmt.Sprintf("files=%d", files), func(b *testing.B) {
			j := openIn(b, b.TempDir())
			j.Observe(func(Delta) {})
			check(b, j.Append(1, BySupervisor, named(""), changeOf(1, 1, manyFiles(files)...)))
			for b.Loop() {
				check(b, j.Append(1, ByTask, Awaited{1, true}))
			}
		})
	}
}
