package boltfile

import (
	"bytes"
	"io"
)

// maxDepth bounds the pages on a path through nested buckets. A tree forks at
// each page, so no sound file comes near it.
const maxDepth = 64

// Check reads every page in use. If it passes, the pages form sorted trees that
// lie within the file, and bbolt can walk them safely.
func (l Layout) Check() error { return l.newWalk(true).check() }

func (w *walk) check() error {
	if err := w.freePages(); err != nil {
		return err
	}
	return w.tree(w.root, nil, nil, 0, new(int))
}

func (l Layout) newWalk(leaves bool) *walk {
	w := &walk{Layout: l, leaves: leaves, claimed: make([]byte, l.pages/8+1)}
	if !leaves {
		w.unread = make([]byte, len(w.claimed))
	}
	return w
}

// A walk visits each page once.
type walk struct {
	Layout
	leaves  bool
	claimed []byte           // a bit for each page
	unread  []byte           // and for each leaf that was only claimed
	buffers [maxDepth][]byte // a page for each depth
}

// claim takes a run of pages for one use, which rules out loops.
func (w *walk) claim(id, count uint64) error {
	for ; count > 0; id, count = id+1, count-1 {
		if id < 2 || id >= w.pages {
			return damagef("page %d lies outside the file", id)
		}
		if w.claimed[id/8]&(1<<(id%8)) != 0 {
			return damagef("page %d is used twice", id)
		}
		w.claimed[id/8] |= 1 << (id % 8)
	}
	return nil
}

// A page is read only as far as is needed, since it may hold a huge value.
type page struct {
	id, offset, size uint64
	head             []byte
	file             io.ReaderAt
}

func (p page) kind() uint64  { return u16(p.head[8:]) }
func (p page) count() uint64 { return u16(p.head[10:]) }

func (p page) malformed() error { return damagef("page %d is malformed", p.id) }

func (p page) bytes(start, length uint64) ([]byte, error) {
	switch end := start + length; {
	case end > p.size:
		return nil, p.malformed()
	case end <= uint64(len(p.head)):
		return p.head[start:end], nil
	}
	data := make([]byte, length)
	_, err := p.file.ReadAt(data, int64(p.offset+start))
	return data, err
}

func (w *walk) read(id uint64, depth int) (page, error) {
	p := page{id: id, offset: id * w.pageSize, file: w.file}
	if depth >= maxDepth {
		return p, p.malformed()
	}
	if err := w.claim(id, 1); err != nil {
		return p, err
	}
	if w.buffers[depth] == nil {
		w.buffers[depth] = make([]byte, w.pageSize)
	}
	p.head = w.buffers[depth]
	if _, err := w.file.ReadAt(p.head, int64(p.offset)); err != nil {
		return p, err
	}
	if u64(p.head) != id {
		return p, p.malformed()
	}
	overflow := u32(p.head[12:])
	p.size = (1 + overflow) * w.pageSize
	return p, w.claim(id+1, overflow)
}

func (w *walk) freePages() error {
	p, err := w.read(w.freelist, 0)
	if err != nil {
		return err
	}
	start, count := uint64(headerSize), p.count()
	if count == 0xffff {
		start, count = start+8, u64(p.head[start:])
	}
	if p.kind() != freelistPage || count > w.pages {
		return p.malformed()
	}
	for ; err == nil && count > 0; count -= min(count, 512) {
		var ids []byte
		for ids, err = p.bytes(start, 8*min(count, 512)); err == nil && len(ids) > 0; ids, start = ids[8:], start+8 {
			err = w.claim(u64(ids), 1)
		}
	}
	return err
}

// tree checks the pages below id, whose keys must lie in [low, high). All of a
// bucket's leaves lie at one depth, which the first of them sets in leafDepth.
func (w *walk) tree(id uint64, low, high []byte, depth int, leafDepth *int) error {
	p, err := w.read(id, depth)
	if err != nil {
		return err
	}
	if p.kind() == leafPage {
		*leafDepth = depth
		return w.leaf(p, low, high, depth)
	}
	if p.kind() != branchPage || p.count() == 0 {
		return p.malformed()
	}
	if !w.leaves && depth+1 == *leafDepth {
		return w.claimChildren(p)
	}
	var child uint64
	for i := range p.count() {
		at := headerSize + i*elementSize
		element, err := p.bytes(at, elementSize)
		if err != nil {
			return err
		}
		key, err := p.key(at+u32(element), u32(element[4:]), low, high, i == 0)
		if err == nil && i > 0 {
			err = w.tree(child, low, key, depth+1, leafDepth)
		}
		if err != nil {
			return err
		}
		child, low = u64(element[8:]), key
	}
	return w.tree(child, low, high, depth+1, leafDepth)
}

func (w *walk) claimChildren(p page) error {
	elements, err := p.bytes(headerSize, p.count()*elementSize)
	for ; err == nil && len(elements) > 0; elements = elements[elementSize:] {
		id := u64(elements[8:])
		if err = w.claim(id, 1); err == nil {
			w.unread[id/8] |= 1 << (id % 8)
		}
	}
	return err
}

func (p page) key(start, length uint64, low, high []byte, first bool) ([]byte, error) {
	if length == 0 || length > maxKey {
		return nil, p.malformed()
	}
	key, err := p.bytes(start, length)
	if err != nil {
		return nil, err
	}
	if order := bytes.Compare(key, low); order < 0 || order == 0 && !first || high != nil && bytes.Compare(key, high) >= 0 {
		return nil, damagef("the keys of page %d are out of order", p.id)
	}
	return key, nil
}

func (w *walk) leaf(p page, low, high []byte, depth int) error {
	for i := range p.count() {
		at := headerSize + i*elementSize
		element, err := p.bytes(at, elementSize)
		if err != nil {
			return err
		}
		flags, start, keySize, size := u32(element), at+u32(element[4:]), u32(element[8:]), u32(element[12:])
		if low, err = p.key(start, keySize, low, high, i == 0); err != nil {
			return err
		}
		if flags > bucketFlag || start+keySize+size > p.size {
			return p.malformed()
		}
		if flags == bucketFlag {
			if err := w.bucket(p, start+keySize, size, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// bucket checks a value that names a bucket's root page, or holds its one leaf.
func (w *walk) bucket(p page, start, size uint64, depth int) error {
	if size < headerSize || size > w.pageSize || depth >= maxDepth {
		return p.malformed()
	}
	value, err := p.bytes(start, size)
	if err != nil {
		return err
	}
	if root := u64(value); root != 0 {
		return w.tree(root, nil, nil, depth, new(int))
	}
	inline := page{id: p.id, size: size - headerSize, head: value[headerSize:]}
	if inline.size < headerSize || inline.kind() != leafPage {
		return p.malformed()
	}
	return w.leaf(inline, nil, nil, depth)
}
