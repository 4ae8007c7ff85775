package hostfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// NoRoom reports whether a write failed on a full disk or a used-up quota.
func NoRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Write replaces a file, with mode 0600. Once it returns, the file outlasts a
// loss of power. If it fails, the file is whole: the old one or the new.
func Write(name string, data []byte) error { return WriteFrom(name, filling(data)) }

// WriteFrom is [Write] for all that fill writes. It returns fill's error as it is.
func WriteFrom(name string, fill func(io.Writer) error) error {
	err := replace(name, func(draft *os.File) error {
		if err := fill(draft); err != nil {
			return err
		}
		return draft.Sync()
	})
	if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(name))
}

// WriteUnsynced is [Write] without the wait for the disk, for a file that can
// be made again. A loss of power may leave it empty.
func WriteUnsynced(name string, data []byte) error {
	return replace(name, func(draft *os.File) error { return filling(data)(draft) })
}

// Remove removes a file, and any draft of it that a killed writer left. Nobody
// may be writing it.
func Remove(name string) error {
	dir := filepath.Dir(name)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix(name)) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(name)
}

func filling(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// draftPrefix is cut short, as the name may be as long as a name can be.
func draftPrefix(name string) string { return fmt.Sprintf(".%.50s.draft-", filepath.Base(name)) }

// replace gives each writer a draft of its own, so that two cannot mix theirs.
func replace(name string, fill func(draft *os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(name), draftPrefix(name)+"*")
	if err != nil {
		return err
	}
	err = fill(draft)
	if closing := draft.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // the first error says more
	}
	return err
}

// syncFolder passes over a folder that cannot be synced at all, such as one on
// a network mount or one that may be written and not read.
func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
