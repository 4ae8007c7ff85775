package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"go.etcd.io/bbolt"
)

func put(t testing.TB, j *Journal, data []byte) Digest {
	t.Helper()
	d, size, err := j.Put(bytes.NewReader(data))
	check(t, err)
	equal(t, d, Sum(data))
	equal(t, size, int64(len(data)))
	return d
}

func wantDamage(t fataler, err error, seq uint64, cause string) {
	t.Helper()
	if damage, ok := errors.AsType[*DamageError](err); !ok || damage.Seq != seq || !strings.Contains(damage.Cause, cause) {
		t.Fatalf("got %v, want damage at record %d with %q", err, seq, cause)
	}
}

func TestContentOfAnySizeComesBack(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	var contents [][]byte
	for _, size := range []int{0, 1, 8191, 8192, insideLimit, insideLimit + 1} {
		contents = append(contents, bytes.Repeat([]byte{0xe9}, size))
	}
	for range 2 {
		for _, data := range contents {
			equal(t, must(ReadContent(t.Context(), j, put(t, j, data))), data)
		}
		check(t, j.Append(0, BySupervisor, Notice{}))
	}
	contents = append(contents, []byte("after the last record"))
	put(t, j, contents[6])
	check(t, j.Close())

	j = openIn(t, dir)
	for _, data := range contents {
		equal(t, must(ReadContent(t.Context(), j, Sum(data))), data)
	}
	equal(t, must(j.Verify(t.Context())).Contents, len(contents))
	equal(t, len(must(os.ReadDir(string(j.beside)))), 1)
	check(t, j.Append(0, BySupervisor, Notice{}))
	equal(t, must(j.Verify(t.Context())).Contents, len(contents))
}

func commits(j *Journal) int {
	var id int
	_ = j.db.Update(func(tx *bbolt.Tx) error { id = tx.ID(); return errNothingToCommit })
	return id
}

// limitFile bounds the database's size, as a full disk would.
func limitFile(t *testing.T, j *Journal, size int) {
	t.Helper()
	equal(t, j.db.Update(func(tx *bbolt.Tx) error { tx.DB().MaxSize = size; return errNothingToCommit }), errNothingToCommit)
}

// fileOf returns where a large content lies.
func fileOf(t *testing.T, j *Journal, d Digest) string {
	t.Helper()
	return j.beside.path(Digest(must(j.stored(t.Context(), j.nameOf(d)))))
}

func TestSmallContentsShareTheNextCommit(t *testing.T) {
	j := openIn(t, t.TempDir())
	before := commits(j)
	for n := range 1000 {
		put(t, j, []byte(TaskID(n).String()))
	}
	check(t, j.Append(0, BySupervisor, Notice{}))
	equal(t, commits(j), before+1)
	equal(t, must(j.Verify(t.Context())).Contents, 1000)
}

func TestBufferIsBounded(t *testing.T) {
	j := openIn(t, t.TempDir())
	const count = bufferLimit/insideLimit + 2
	data := make([]byte, insideLimit)
	for n := range count {
		data[0] = byte(n)
		put(t, j, data)
		if j.buffered > bufferLimit {
			t.Fatalf("%d bytes are buffered", j.buffered)
		}
	}
	check(t, j.Append(0, BySupervisor, Notice{}))
	equal(t, must(j.Verify(t.Context())).Contents, count)
}

func TestAFailedPutLeavesNothing(t *testing.T) {
	j := openIn(t, t.TempDir())
	_, _, err := j.Put(io.MultiReader(bytes.NewReader(make([]byte, 2*insideLimit)), iotest.ErrReader(io.ErrClosedPipe)))
	equal(t, err, io.ErrClosedPipe)
	equal(t, len(must(os.ReadDir(j.beside.incoming()))), 0)
	equal(t, j.buffered, 0)
}

func TestContentBesideTheDatabase(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	check(t, j.Append(1, BySupervisor, named("")))
	large := put(t, j, make([]byte, insideLimit+1))
	check(t, j.Append(1, BySupervisor, Called{Input: large}, Called{Input: put(t, j, []byte("small"))}))

	bare := filepath.Join(t.TempDir(), FileName)
	check(t, os.WriteFile(bare, must(os.ReadFile(j.db.Path())), 0o400))
	copied := must(Keys{Home: dir}.OpenReadOnly(bare))
	defer copied.Close()
	report := must(copied.Verify(t.Context()))
	equal(t, [2]int{report.Contents, report.Unchecked}, [2]int{1, 1})
	if _, err := copied.Content(t.Context(), large); !errors.Is(err, ErrNotFound) {
		t.Errorf("content that was not copied: %v", err)
	}
	_, err := verifyAt(filepath.Dir(bare))
	wantDamage(t, err, 2, missing)

	file := fileOf(t, j, large)
	check(t, os.WriteFile(file, flipped(must(os.ReadFile(file)), 80_000), 0o600))
	_, err = ReadContent(t.Context(), j, large)
	wantDamage(t, err, 0, altered)
	for _, q := range []AuditQuery{{}, {Task: 1}} {
		_, err = j.Audit(t.Context(), q)
		wantDamage(t, err, 2, altered)
	}

	check(t, os.Remove(file))
	_, err = j.Verify(t.Context())
	wantDamage(t, err, 2, missing)
}
