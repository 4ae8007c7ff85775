package boltfile

import "go.etcd.io/bbolt"

// Of a large file a writer has read only the branches. So before bbolt goes to a
// key, a scout goes there by plain reads, and checks each leaf that it is the
// first to reach. What bbolt has written since needs no check.

// Bucket returns a bucket of the transaction that [File.Update] began.
func (f *File) Bucket(tx *bbolt.Tx, name string) (b Bucket, ok bool) {
	if o := f.now.Load(); o.walked.unread != nil {
		l := o.layoutOf(tx)
		l.vet = o.walked.vet
		b.scout, _ = l.Tree(name).(*tree)
	}
	b.Bucket = tx.Bucket([]byte(name))
	return b, b.Bucket != nil
}

// vet checks a page that the walk took for a leaf and did not read.
func (w *walk) vet(p page, depth int) error {
	if p.id >= w.pages || w.unread[p.id/8]&(1<<(p.id%8)) == 0 {
		return nil
	} else if p.kind() != leafPage {
		return p.malformed()
	}
	if err := w.claim(p.id+1, p.size/w.pageSize-1); err != nil {
		return err
	}
	w.leaves = true // of the buckets in it
	if err := w.leaf(p, nil, nil, depth); err != nil {
		return err
	}
	w.unread[p.id/8] &^= 1 << (p.id % 8)
	return nil
}

// visit checks the leaf in which key would lie. A nil scout has nothing to check.
func (t *tree) visit(key []byte) {
	if t != nil {
		t.leafOf(key)
	}
}

// visitAround checks that leaf's neighbours too, to which a cursor steps, and
// with which a deletion merges it.
func (t *tree) visitAround(key []byte) {
	if t == nil {
		return
	}
	for _, step := range []int{+1, -1} {
		own := t.leafOf(key).id
		for range t.keys(key, step) {
			if t.path[len(t.path)-1].id != own {
				break
			}
		}
	}
}
