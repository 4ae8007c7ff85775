package store

import (
	"cmp"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A contentFolder holds a journal's large contents and its tasks' files. It is
// made when the first one comes.
type contentFolder string

// folderBeside names the folder after the journal's key, so that a new journal
// never takes for its own, or prunes, the files of one that was moved aside.
func folderBeside(db string, public PublicKey) contentFolder {
	return contentFolder(filepath.Join(strings.TrimSuffix(db, ".db")+".content", public.String()[:16]))
}

func (f contentFolder) path(sum Digest) string { return filepath.Join(string(f), sum.String()) }

func (f contentFolder) incoming() string { return filepath.Join(string(f), "incoming") }

func (f contentFolder) ofTask(task TaskID) string { return filepath.Join(string(f), task.String()) }

// sweepUnfinished removes what a crash left half written. A failure only wastes space.
func (j *Journal) sweepUnfinished() {
	_ = os.RemoveAll(j.beside.incoming())
	_ = os.Remove(j.nextPath())
}

// openFile opens a content's file, as it is stored.
func (j *Journal) openFile(sum Digest) (io.ReadCloser, error) {
	file, err := os.OpenFile(cmp.Or(j.former, j.beside).path(sum), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang
	if absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); absent && j.bare {
		return nil, fmt.Errorf("content file %s: %w: the journal was copied without journal.content, which belongs beside it as %s",
			sum.Short(), ErrNotFound, filepath.Base(filepath.Dir(string(j.beside))))
	} else if absent {
		return nil, contentDamage(sum, missing)
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, contentDamage(sum, missing)
	}
	return file, nil
}

// Size returns how many bytes the database and the files beside it take.
func (j *Journal) Size() int64 { return sizeOf(j.db.Path()) + sizeOf(string(j.beside)) }

// sizeOf passes over what cannot be read, as files come and go meanwhile.
func sizeOf(path string) (size int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// A checkedReader ends in a [*DamageError] unless its bytes have the digest want.
type checkedReader struct {
	io.Reader
	sum  hash.Hash
	want Digest
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.sum.Write(p[:n])
	if _, ofSystem := errors.AsType[*fs.PathError](err); err == nil || ofSystem {
		return n, err
	}
	if err != io.EOF || Digest(r.sum.Sum(nil)) != r.want { //nolint:errorlint // a reader's end is never wrapped
		err = contentDamage(r.want, altered)
	}
	return n, err
}
