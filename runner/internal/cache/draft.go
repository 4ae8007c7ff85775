package cache

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/sys/unix"

	"agentgate/store"
)

// GoBuild is where Go keeps what it has compiled.
const GoBuild = "~/.cache/go-build"

const (
	mostFiles = 500_000
	// block is the least that a file takes on disk.
	block = 4 << 10
	// reserve is the free space that is left to the journal and to tasks.
	reserve = 1 << 30
)

// ErrTooLarge says that a draft has passed its limit.
var ErrTooLarge = errors.New("it is too large")

// Bounds are those of a draft.
type Bounds struct {
	Bytes int64
	// UID and GID own the files. Only root can name another user.
	UID, GID int
}

// A Draft is an entry in the making.
type Draft struct {
	// Fresh counts the files and links that are not the snapshot's.
	Fresh int

	entry  *Entry
	bounds Bounds
	files  int
	// room is how much more may be written to the disk.
	room int64
}

// Begin starts an entry. The caller must discard the draft, even after [Store.Commit].
func (s *Store) Begin(label Label, bounds Bounds) (*Draft, error) {
	var disk unix.Statfs_t
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), unix.Statfs(s.dir, &disk)); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.dir, "")
	return &Draft{entry: &Entry{Label: label, dir: dir}, bounds: bounds, room: int64(disk.Bavail*uint64(disk.Bsize)) - reserve}, err
}

// Discard deletes a draft that was not committed.
func (d *Draft) Discard() {
	if d.entry != nil {
		_ = os.RemoveAll(d.entry.dir) // the next Open tries again
	}
}

// An unpacker fills one folder of a draft.
type unpacker struct {
	*Draft
	folder string
	// base is the snapshot's folder, or nil if that has none.
	to, base *os.Root
	// folders are those that were made, which alone can hold anything.
	folders map[string]bool
}

// Add unpacks what [Pack] wrote of the folder at in a stage on the snapshot
// lower, under a name. The stream is hostile: nothing in it can write outside
// the new folder, or take a file from outside the snapshot.
func (d *Draft) Add(name string, packed io.Reader, lower, at string) error {
	dir := d.entry.Dir(len(d.entry.Folders))
	d.entry.Folders = append(d.entry.Folders, store.Text(name))
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	u := unpacker{Draft: d, folder: name, to: to, folders: map[string]bool{".": true}}
	if snapshot, err := os.OpenRoot(lower); err == nil {
		defer snapshot.Close()
		if u.base, err = snapshot.OpenRoot(at); err == nil {
			defer u.base.Close()
		}
	}
	if err := u.finishFolder("."); err != nil {
		return err
	}
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A stream that is cut between two files would look whole.
			_, err = io.Copy(io.Discard, io.LimitReader(packed, block))
			return err
		} else if err == nil {
			err = u.unpack(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (u unpacker) unpack(header *tar.Header, content io.Reader) error {
	name := header.Name
	if !filepath.IsLocal(name) || path.Clean(name) != name || !u.folders[path.Dir(name)] {
		return fmt.Errorf("%q is not in a folder of the stream", name)
	}
	if header.Typeflag == tar.TypeLink {
		return u.share(name)
	}
	if err := u.count(header.Size); err != nil {
		return err
	}
	if u.room -= max(header.Size, block); u.room < 0 {
		return fmt.Errorf("it would leave less than %s free on the disk", units.BytesSize(reserve))
	}
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		if err := u.to.Mkdir(name, 0o755); err != nil {
			return err
		}
		u.folders[name] = true
		return u.finishFolder(name)
	case tar.TypeSymlink:
		err = u.to.Symlink(header.Linkname, name)
	case tar.TypeReg:
		err = u.write(header, content)
	default:
		err = fmt.Errorf("%q is no file, link or folder", name)
	}
	if u.Fresh++; err != nil {
		return err
	}
	return u.own(name)
}

func (d *Draft) count(size int64) error {
	size = max(size, block)
	if d.files++; d.files > mostFiles {
		return fmt.Errorf("%w, with more than %d files", ErrTooLarge, mostFiles)
	} else if size > d.bounds.Bytes-d.entry.Size {
		return fmt.Errorf("%w, with more than %s (limits.cache)", ErrTooLarge, units.BytesSize(float64(d.bounds.Bytes)))
	}
	d.entry.Size += size
	return nil
}

func (u unpacker) finishFolder(name string) error {
	return errors.Join(u.to.Chmod(name, 0o755), u.own(name))
}

func (u unpacker) own(name string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return u.to.Lchown(name, u.bounds.UID, u.bounds.GID)
}

func (u unpacker) write(header *tar.Header, content io.Reader) error {
	f, err := u.to.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	modified := header.ModTime
	if strings.HasPrefix(u.folder+"/"+header.Name, GoBuild+"/") {
		// Go touches each file that it uses and that is an hour old, and an overlay would copy it for that.
		modified = time.Now().AddDate(10, 0, 0)
	}
	return errors.Join(err, f.Chmod(fs.FileMode(header.Mode&0o755|0o400)), f.Close(), u.to.Chtimes(header.Name, time.Time{}, modified))
}

// share links a file of the snapshot, which is only ever replaced and never written.
func (u unpacker) share(name string) error {
	if u.base == nil {
		return fmt.Errorf("%q is not in the snapshot", name)
	}
	info, err := u.base.Lstat(name)
	if err == nil {
		err = u.count(info.Size())
	}
	if err != nil {
		return err
	}
	from, err := u.base.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := u.to.Open(path.Dir(name))
	if err != nil {
		return err
	}
	defer to.Close()
	return unix.Linkat(int(from.Fd()), path.Base(name), int(to.Fd()), path.Base(name), 0)
}
