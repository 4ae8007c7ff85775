package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"agentgate/store/internal/boltfile"
)

// A contentFolder lies beside a database and holds its large contents, each in
// a file that is named by its digest. It is made when the first one comes.
type contentFolder string

func (f contentFolder) path(d Digest) string { return filepath.Join(string(f), d.String()) }

func (f contentFolder) incoming() string { return filepath.Join(string(f), "incoming") }

// sweep removes what a crash left half written. A failure only wastes space.
func (f contentFolder) sweep() { _ = os.RemoveAll(f.incoming()) }

// put stores r durably.
func (f contentFolder) put(r io.Reader) (d Digest, size int64, err error) {
	if err := os.MkdirAll(f.incoming(), 0o700); err != nil {
		return d, 0, err
	}
	temp, err := os.CreateTemp(f.incoming(), "")
	if err != nil {
		return d, 0, err
	}
	defer func() {
		temp.Close()
		_ = os.Remove(temp.Name())
	}()
	sum := sha256.New()
	if size, err = io.Copy(io.MultiWriter(temp, sum), r); err != nil {
		return d, 0, err
	}
	sum.Sum(d[:0])
	if info, err := os.Stat(f.path(d)); err != nil || info.Size() != size {
		if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
			return d, 0, err
		}
		if err := os.Rename(temp.Name(), f.path(d)); err != nil {
			return d, 0, err
		}
	}
	return d, size, errors.Join(boltfile.SyncFolder(string(f)), boltfile.SyncFolder(filepath.Dir(string(f))))
}

// open fails with [ErrNotFound] if the database came without its folder.
func (f contentFolder) open(d Digest) (io.ReadCloser, error) {
	file, err := os.OpenFile(f.path(d), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(string(f)); err != nil {
			return nil, fmt.Errorf("content %s: %w: it lay in the folder %s, which was not copied with the journal",
				d.Short(), ErrNotFound, filepath.Base(string(f)))
		}
		return nil, contentDamage(d, missing)
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, contentDamage(d, missing)
	}
	return &checkedFile{file, sha256.New(), d}, nil
}

// A checkedFile ends in an error unless its bytes have the digest want.
type checkedFile struct {
	io.ReadCloser
	sum  hash.Hash
	want Digest
}

func (f *checkedFile) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	f.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && Digest(f.sum.Sum(nil)) != f.want {
		err = contentDamage(f.want, altered)
	}
	return n, err
}
