package boltfile

import (
	"bytes"
	"iter"
	"sort"
)

// A Tree is a bucket to read, inside [Guard]. What it returns must not be
// changed, and lasts as long as its transaction.
type Tree interface {
	// Get returns a key's value, or nil.
	Get(key []byte) []byte
	// From yields the keys from start on, in order.
	From(start []byte) iter.Seq[[]byte]
	// Below yields the keys before end, greatest first.
	Below(end []byte) iter.Seq[[]byte]
}

// Trees are the buckets of one commit.
type Trees interface {
	// Tree returns nil if there is no such bucket.
	Tree(name string) Tree
}

// Tree implements [Trees] with plain reads, and trusts no page.
func (l Layout) Tree(name string) Tree {
	top := &tree{Layout: l}
	if value, nested := top.find([]byte(name)); nested {
		return top.nested(value)
	}
	return nil
}

// A tree is a bucket whose root is Layout's or, if that is 0, its one inline leaf.
type tree struct {
	Layout
	// path holds the page that was last read at each depth.
	path []page
}

// A fault carries an error up to [Guard].
type fault struct{ error }

func must[T any](value T, err error) T {
	if err != nil {
		panic(fault{err})
	}
	return value
}

func (t *tree) page(id uint64, depth int) page {
	if depth < len(t.path) && t.path[depth].id == id {
		return t.path[depth]
	}
	p := page{id: id, offset: id * t.pageSize, file: t.file, head: make([]byte, t.pageSize)}
	if id < 2 || id >= t.pages {
		panic(fault{damagef("page %d lies outside the file", id)})
	}
	must(t.file.ReadAt(p.head, int64(p.offset)))
	overflow := u32(p.head[12:])
	p.size = (1 + overflow) * t.pageSize
	// Only a root leaf may be empty. So each page of a walk yields a new key, and no walk goes round.
	mayBeEmpty := depth == 0 && p.kind() == leafPage
	if u64(p.head) != id || depth >= maxDepth || id+overflow >= t.pages ||
		p.kind() != leafPage && p.kind() != branchPage || p.count() == 0 && !mayBeEmpty {
		panic(fault{p.malformed()})
	}
	if t.vet != nil {
		must(p, t.vet(p, depth))
	}
	t.path = append(t.path[:min(depth, len(t.path))], p)
	return p
}

func (p page) element(i int) []byte {
	return must(p.bytes(headerSize+uint64(i)*elementSize, elementSize))
}

func (p page) keyAt(i int) []byte {
	e := p.element(i)
	if p.kind() == leafPage {
		e = e[4:]
	}
	if size := u32(e[4:]); size == 0 || size > maxKey {
		panic(fault{p.malformed()})
	}
	return must(p.bytes(headerSize+uint64(i)*elementSize+u32(e), u32(e[4:])))
}

// search returns the index of the leaf's first key that is at least key, or of
// the branch's child that would hold it.
func (p page) search(key []byte) int {
	if p.kind() == leafPage {
		return sort.Search(int(p.count()), func(i int) bool { return bytes.Compare(p.keyAt(i), key) >= 0 })
	}
	return max(0, sort.Search(int(p.count()), func(i int) bool { return bytes.Compare(p.keyAt(i), key) > 0 })-1)
}

func (t *tree) child(p page, i, depth int) page { return t.page(u64(p.element(i)[8:]), depth+1) }

func (t *tree) leafOf(key []byte) page {
	p := t.page(t.root, 0)
	for depth := 0; p.kind() == branchPage; depth++ {
		p = t.child(p, p.search(key), depth)
	}
	return p
}

func (t *tree) find(key []byte) (value []byte, nested bool) {
	p := t.leafOf(key)
	i := p.search(key)
	if i == int(p.count()) || !bytes.Equal(p.keyAt(i), key) {
		return nil, false
	}
	e := p.element(i)
	if u32(e) > bucketFlag || u32(e[12:]) > MaxValue {
		panic(fault{p.malformed()})
	}
	return must(p.bytes(headerSize+uint64(i)*elementSize+u32(e[4:])+u32(e[8:]), u32(e[12:]))), u32(e) == bucketFlag
}

func (t *tree) nested(value []byte) *tree {
	const malformed = Damage("a bucket is malformed")
	if len(value) < headerSize {
		panic(fault{malformed})
	}
	inner := &tree{Layout: t.Layout}
	if inner.root = u64(value); inner.root == 0 {
		leaf := page{head: value[headerSize:], size: uint64(len(value) - headerSize)}
		if leaf.size < headerSize || leaf.kind() != leafPage {
			panic(fault{malformed})
		}
		inner.path = []page{leaf}
	}
	return inner
}

func (t *tree) Get(key []byte) []byte {
	value, nested := t.find(key)
	if nested {
		if value, nested = t.nested(value).find([]byte(bulkyKey)); nested {
			return nil
		}
	}
	return value
}

func (t *tree) From(start []byte) iter.Seq[[]byte] { return t.keys(start, +1) }

func (t *tree) Below(end []byte) iter.Seq[[]byte] { return t.keys(end, -1) }

func (t *tree) keys(bound []byte, step int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var last []byte
		var visit func(p page, depth int, edge bool) bool
		visit = func(p page, depth int, edge bool) bool {
			i, count := 0, int(p.count())
			if edge {
				i = p.search(bound)
			} else if step < 0 {
				i = count
			}
			if step < 0 && (p.kind() == leafPage || !edge) {
				i--
			}
			for ; i >= 0 && i < count; i, edge = i+step, false {
				if p.kind() == branchPage {
					if !visit(t.child(p, i, depth), depth+1, edge) {
						return false
					}
					continue
				}
				key := p.keyAt(i)
				if last != nil && bytes.Compare(key, last) != step {
					panic(fault{damagef("the keys of page %d are out of order", p.id)})
				}
				if last = key; !yield(key) {
					return false
				}
			}
			return true
		}
		visit(t.page(t.root, 0), 0, true)
	}
}
