package store

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"

	"agentgate/store/internal/boltfile"
	"agentgate/store/internal/seal"
)

// An arrival is an encrypted file that has no name yet.
type arrival struct {
	temp *os.File
	// sum is the digest of the file, and size that of what it holds.
	sum  Digest
	size int64
}

func (f contentFolder) receive(key *seal.Key, r io.Reader) (*arrival, error) {
	if err := makeFolder(f.incoming()); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(f.incoming(), "")
	if err != nil {
		return nil, err
	}
	a := &arrival{temp: temp}
	if a.sum, a.size, err = encrypt(key, temp, r); err != nil {
		a.discard()
		return nil, err
	}
	return a, nil
}

func encrypt(key *seal.Key, to io.Writer, r io.Reader) (sum Digest, size int64, err error) {
	hash := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(to, hash))
	w, err := key.Encrypt(buffered)
	if err != nil {
		return sum, 0, err
	}
	if size, err = io.Copy(w, r); err != nil {
		return sum, 0, err
	}
	if err = w.Close(); err == nil {
		err = buffered.Flush()
	}
	return Digest(hash.Sum(nil)), size, err
}

// keepAs gives the file its name, durably.
func (a *arrival) keepAs(path string) error {
	if err := errors.Join(a.temp.Sync(), makeFolder(filepath.Dir(path))); err != nil {
		return err
	}
	if err := os.Rename(a.temp.Name(), path); err != nil {
		return err
	}
	return boltfile.SyncFolder(filepath.Dir(path))
}

// discard deletes the file, unless it was kept.
func (a *arrival) discard() {
	a.temp.Close()
	_ = os.Remove(a.temp.Name())
}

// makeFolder makes a private folder and those above it, durably.
func makeFolder(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return boltfile.SyncFolder(filepath.Dir(path))
}
