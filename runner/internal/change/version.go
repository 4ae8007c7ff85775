package change

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"

	"agentgate/runner/diff"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A version is what one place holds under a key. A file's bytes are read only
// when they are asked for. One goroutine at a time may use a version.
type version struct {
	kind stage.Type
	// entry lacks a file's digest until sum or keep has found it.
	entry  store.Entry
	open   func(context.Context) (io.ReadCloser, error)
	stored bool
}

// newVersion sees item under key: a folder is absent under a file's key, and
// anything else is under a folder's.
func newVersion(key store.Text, item stage.Item, open func(context.Context) (io.ReadCloser, error)) *version {
	v := &version{kind: item.Type, open: open}
	switch {
	case isFolder(key) != (item.Type == stage.Folder):
		v.kind = stage.Absent
	case item.Type == stage.Folder:
		v.entry = folderEntry()
	case item.Type == stage.File:
		v.entry = store.Entry{Size: item.Size, Mode: item.Mode.Perm()}
	case item.Type == stage.Link:
		v.entry = store.Entry{Link: item.Link}
	}
	return v
}

// recorded returns the version that an entry of a base or a change names.
func recorded(from store.ContentReader, e store.Entry) *version {
	v := &version{kind: stage.Absent, entry: e, stored: true}
	v.open = func(ctx context.Context) (io.ReadCloser, error) { return from.Content(ctx, e.Content) }
	switch {
	case e.IsFile():
		v.kind = stage.File
	case e.IsLink():
		v.kind = stage.Link
	case e.Exists():
		v.kind = stage.Folder
	}
	return v
}

func (v *version) exists() bool { return v.kind != stage.Absent }

func (v *version) item(p store.Text) stage.Item {
	return stage.Item{Path: p, Type: v.kind, Mode: v.entry.Mode, Size: v.entry.Size, Link: v.entry.Link}
}

// resembles reports whether only their bytes could tell v and other apart.
func (v *version) resembles(other *version) bool { return v.item("") == other.item("") }

// equals reads the two only if it has to.
func (v *version) equals(ctx context.Context, other *version) (bool, error) {
	if v == other || !v.resembles(other) {
		return v == other, nil
	}
	if err := v.sum(ctx); err != nil {
		return false, err
	}
	err := other.sum(ctx)
	return v.entry == other.entry, err
}

// sum completes v's entry, and stores nothing.
func (v *version) sum(ctx context.Context) error {
	if v.kind != stage.File || v.entry.IsFile() {
		return nil
	}
	if v.entry.Size == 0 {
		v.entry.Content = store.Sum(nil)
		return nil
	}
	r, err := v.open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	h := sha256.New()
	if _, err := io.Copy(h, r); err != nil {
		return err
	}
	v.entry.Content = store.Digest(h.Sum(nil))
	return nil
}

// keep completes v's entry and stores its bytes, in constant memory. From then
// on v is what was stored, whatever its source goes on to say.
func (v *version) keep(ctx context.Context, contents store.Contents) error {
	if v.kind != stage.File || v.stored {
		return nil
	}
	r, err := v.open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	e := v.entry
	if e.Content, e.Size, err = contents.Put(r); err != nil {
		return err
	}
	*v = *recorded(contents, e)
	return nil
}

// read returns a file's bytes. It returns nil for one over limit, and for
// anything else.
func (v *version) read(ctx context.Context, limit int64) ([]byte, error) {
	if v.kind != stage.File || v.entry.Size > limit {
		return nil, nil
	}
	r, err := v.open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, v.entry.Size+bytes.MinRead))
	_, err = data.ReadFrom(r)
	return data.Bytes(), err
}

// text is like read, and also returns nil for a file that is not text.
func (v *version) text(ctx context.Context, limit int64) ([]byte, error) {
	data, err := v.read(ctx, limit)
	if err != nil || !diff.IsText(data) {
		return nil, err
	}
	return data, nil
}
