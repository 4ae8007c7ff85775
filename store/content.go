package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"reflect"
	"slices"
)

const (
	// insideLimit is the largest content that is kept in the database.
	insideLimit = 256 << 10
	// bufferLimit is how much content may wait for the next record.
	bufferLimit = 16 << 20
)

// A contentName stands for a content's digest, which would confirm a guess.
type contentName [sha256.Size]byte

func (j *Journal) nameOf(d Digest) contentName { return j.key.Name(d[:]) }

func (n contentName) compare(m contentName) int { return bytes.Compare(n[:], m[:]) }

// A storedContent is the digest of the encrypted bytes, a form and, for
// formInside, those bytes.
type storedContent []byte

const (
	formInside  = 'i'
	formBeside  = 'f' // in a file that is named by that digest
	formSpooled = 's' // at an offset and a length in an import's spool
)

func newStored(sum Digest, form byte, rest []byte) storedContent {
	return slices.Concat(sum[:], []byte{form}, rest)
}

func (s storedContent) wellFormed() bool { return len(s) > sha256.Size }
func (s storedContent) sum() []byte      { return s[:sha256.Size] }
func (s storedContent) form() byte       { return s[sha256.Size] }
func (s storedContent) rest() []byte     { return s[sha256.Size+1:] }

// cost counts a buffered content's bookkeeping too, so that tiny ones are bounded.
func (s storedContent) cost() int { return cap(s) + 128 }

// Put implements [Contents].
func (j *Journal) Put(r io.Reader) (d Digest, size int64, err error) {
	if !j.writable() {
		return Digest{}, 0, errReadOnly
	}
	start, err := io.ReadAll(io.LimitReader(r, insideLimit+1))
	if err != nil {
		return Digest{}, 0, err
	}
	if err := j.makeRoom(min(len(start), insideLimit)); err != nil {
		return Digest{}, 0, err
	}
	if len(start) <= insideLimit {
		d = Sum(start)
		return d, int64(len(start)), j.hold(d, func(name contentName) (storedContent, error) { return j.inside(name, start), nil })
	}
	hash := sha256.New()
	file, err := j.beside.receive(j.key, io.TeeReader(io.MultiReader(bytes.NewReader(start), r), hash))
	if err != nil {
		return Digest{}, 0, err
	}
	defer file.discard()
	hash.Sum(d[:0])
	return d, file.size, j.hold(d, func(contentName) (storedContent, error) {
		return newStored(file.sum, formBeside, nil), file.keepAs(j.beside.path(file.sum))
	})
}

func (j *Journal) inside(name contentName, data []byte) storedContent {
	sealed := j.key.Contents.Seal(nil, data, name[:])
	return newStored(Sum(sealed), formInside, sealed)
}

func (j *Journal) makeRoom(size int) error {
	j.mu.Lock()
	full := j.buffered+size > bufferLimit-16<<10
	j.mu.Unlock()
	if full {
		return j.submit(&call{})
	}
	return nil
}

// hold buffers what keep returns, if the journal lacks the content.
func (j *Journal) hold(d Digest, keep func(contentName) (storedContent, error)) error {
	j.filing.RLock()
	defer j.filing.RUnlock()
	name := j.nameOf(d)
	stored, err := j.stored(context.Background(), name)
	if err != nil {
		return err
	}
	known := stored != nil
	if known {
		err = j.usable(d, stored)
	} else {
		stored, err = keep(name)
	}
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.recent.add(name); !known && j.buffer[name] == nil {
		j.buffer[name] = stored
		j.buffered += stored.cost()
	}
	return nil
}

// usable keeps a new record from naming content that was damaged.
func (j *Journal) usable(d Digest, stored storedContent) error {
	r, err := j.openContent(d, stored)
	if err != nil {
		return err
	}
	return r.Close()
}

// stored returns nil for content that the journal lacks.
func (j *Journal) stored(ctx context.Context, name contentName) (stored storedContent, err error) {
	j.mu.Lock()
	stored = j.buffer[name]
	j.mu.Unlock()
	if stored != nil {
		return stored, nil
	}
	err = j.read(ctx, func(v *view) error {
		stored = v.content.Get(name[:])
		return nil
	})
	return stored, err
}

// namedBy returns the content that an event names. Not every digest is content's.
func (j *Journal) namedBy(e Event) ([]Digest, error) {
	var digests []Digest
	digestsIn(reflect.ValueOf(e), func(d Digest) { digests = append(digests, d) })
	if digests == nil {
		return nil, nil
	}
	slices.SortFunc(digests, func(a, b Digest) int { return bytes.Compare(a[:], b[:]) })
	var named, others []Digest
	for _, d := range slices.Compact(digests) {
		name := j.nameOf(d)
		j.mu.Lock()
		fresh := j.buffer[name] != nil || j.recent.has(name)
		j.mu.Unlock()
		if fresh {
			named = append(named, d)
		} else {
			others = append(others, d)
		}
	}
	if others == nil {
		return named, nil
	}
	err := j.read(context.Background(), func(v *view) error {
		for _, d := range others {
			if name := j.nameOf(d); v.content.Get(name[:]) != nil {
				named = append(named, d)
			}
		}
		return nil
	})
	return named, err
}

// Content implements [ContentReader].
func (j *Journal) Content(ctx context.Context, d Digest) (io.ReadCloser, error) {
	if j.key == nil {
		return nil, j.noKey
	}
	stored, err := j.stored(ctx, j.nameOf(d))
	if err != nil {
		return nil, err
	} else if stored == nil {
		return nil, fmt.Errorf("content %s: %w", d.Short(), ErrNotFound)
	}
	return j.openContent(d, stored)
}

func (j *Journal) openContent(d Digest, stored storedContent) (io.ReadCloser, error) {
	if !stored.wellFormed() {
		return nil, contentDamage(d, altered)
	}
	var file io.ReadCloser
	var err error
	switch form, name := stored.form(), j.nameOf(d); {
	case form == formBeside:
		file, err = j.openFile(Digest(stored.sum()))
	case form == formSpooled && j.imported != nil:
		file = j.imported.section(stored.rest())
	default:
		data, ok := j.key.Contents.Open(stored.rest(), name[:])
		if !ok || form != formInside {
			return nil, contentDamage(d, altered)
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	if err != nil {
		return nil, err
	}
	plain, err := j.key.Decrypt(file)
	if err != nil {
		file.Close()
		return nil, contentDamage(d, altered)
	}
	return readCloser{&checkedReader{plain, sha256.New(), d}, file}, nil
}

// What can be wrong with content.
const (
	altered = "does not match its digest"
	missing = "is missing"
)

func contentDamage(d Digest, fault string) *DamageError {
	return &DamageError{Cause: fmt.Sprintf("content %s %s", d.Short(), fault)}
}
