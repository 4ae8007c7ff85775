// Package conversation carries an agent's conversation from one sandbox to the
// next, and the operator's feedback into it.
//
// A guest packs the agent's [State] and a later one unpacks it. The supervisor
// only bounds and keeps the archive, so no path in it ever reaches the host. A
// [Keyboard] follows what the operator types, to tell when a [Message] can be
// typed without being mixed into that.
package conversation

import (
	"archive/tar"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A State is the files in which an agent keeps its conversation.
type State struct {
	Home string `json:"home"`
	// Patterns match files and folders below Home.
	Patterns []string `json:"patterns"`
	// Limit is the most bytes that an archive of them may have.
	Limit int64 `json:"limit"`
}

// ErrTooLarge is for a state past its limit.
var ErrTooLarge = errors.New("it is past its limit")

// ErrUnsettled is for a state that was written to while it was packed. A database
// and its log might then not fit together.
var ErrUnsettled = errors.New("it changed while it was read")

// A Listing is a state's regular files at one moment.
type Listing struct {
	// Session is the name, less its extension, of the newest file of the first
	// pattern. It is empty until there is a conversation.
	Session string `json:"session"`
	// Stamp differs after any write.
	Stamp string `json:"stamp"`
	// Size is at least that of their archive.
	Size  int64 `json:"size"`
	files []*tar.Header
}

// overhead covers a file's headers and padding, and so bounds the number of files too.
const overhead = 8 << 10

// List follows no link below what a pattern matches, and stops once past the limit.
func (s State) List() (l Listing) {
	home, stamp, seen := os.DirFS(s.Home), sha256.New(), map[string]bool{}
	var newest time.Time
	for i, pattern := range s.Patterns {
		tops, _ := fs.Glob(home, pattern) // the profile's patterns were checked
		for _, top := range tops {
			if info, err := fs.Lstat(home, top); err != nil || info.Mode()&fs.ModeSymlink != 0 {
				continue
			}
			_ = fs.WalkDir(home, top, func(name string, entry fs.DirEntry, err error) error {
				if l.Size > s.Limit {
					return fs.SkipAll
				}
				if err != nil || !entry.Type().IsRegular() || seen[name] {
					return nil //nolint:nilerr // what has gone is no part of the state
				}
				if info, err := entry.Info(); err == nil {
					seen[name], l.Size = true, l.Size+info.Size()+overhead
					l.files = append(l.files, &tar.Header{Name: name, Size: info.Size(), ModTime: info.ModTime(), Format: tar.FormatPAX})
					fmt.Fprintf(stamp, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano())
					if i == 0 && info.ModTime().After(newest) {
						newest, l.Session = info.ModTime(), sessionOf(entry.Name())
					}
				}
				return nil
			})
		}
	}
	l.Stamp = fmt.Sprintf("%x", stamp.Sum(nil))
	return l
}

// sessionOf gives a stand-in for a file whose name is of no use as an argument.
func sessionOf(file string) string {
	if name := strings.TrimSuffix(file, path.Ext(file)); checkSession(name) == nil {
		return name
	}
	return "unnamed"
}

// Pack writes an archive of a listing. It is whole only if there is no error.
func (s State) Pack(l Listing, w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, header := range l.files {
		file, err := os.OpenFile(path.Join(s.Home, header.Name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err == nil {
			if err = archive.WriteHeader(header); err == nil {
				_, err = io.CopyN(archive, file, header.Size)
			}
			file.Close()
		}
		if err != nil && s.List().Stamp == l.Stamp {
			return err
		} else if err != nil {
			return ErrUnsettled
		}
	}
	if s.List().Stamp != l.Stamp {
		return ErrUnsettled
	}
	return archive.Close()
}

// Unpack writes the files of an archive, which an earlier sandbox may have forged.
// It takes only regular files that the patterns cover, and replaces none.
func (s State) Unpack(r io.Reader) error {
	home, err := os.OpenRoot(s.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	archive, room := tar.NewReader(r), s.Limit
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Size > room-overhead:
			return ErrTooLarge
		}
		if room -= header.Size + overhead; header.Typeflag == tar.TypeReg && s.covers(header.Name) {
			if err := extract(home, header, archive); err != nil {
				return err
			}
		}
	}
}

func (s State) covers(name string) bool {
	for ; fs.ValidPath(name) && name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(s.Patterns, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			return true
		}
	}
	return false
}

func extract(home *os.Root, header *tar.Header, content io.Reader) error {
	if err := home.MkdirAll(path.Dir(header.Name), 0o755); err != nil {
		return err
	}
	file, err := home.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.EROFS) {
		return nil // it is shown from the host
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	// Agents take the newest file for the last conversation.
	return errors.Join(err, file.Close(), home.Chtimes(header.Name, header.ModTime, header.ModTime))
}
