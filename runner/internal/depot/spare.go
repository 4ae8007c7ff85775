package depot

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// spareFrom is the number of entries from which linking them all is a wait worth saving.
const spareFrom = 2000

// makeSpare links a twin of a large tree while its task runs, if every tree of
// the lineage is held. The next copy then costs only what has changed. If this
// fails, that one links the files itself.
func (s *shelves) makeSpare(r holdRequest) {
	if r.Entries < spareFrom {
		return
	}
	l, leave := s.enter(r.Lineage)
	defer leave()
	l.turn.Lock()
	defer l.turn.Unlock()
	s.mu.Lock()
	var latest *tree
	if len(l.trees) > 0 && !slices.ContainsFunc(l.trees, func(t *tree) bool { return !s.isHeld(t) }) {
		latest = new(*l.trees[0])
	}
	s.mu.Unlock()
	want := latest.listing(s.boot)
	if want == nil {
		return
	}
	spare, err := s.newTree()
	if err != nil {
		return
	}
	b := builder{tree: spare, owner: r.Owner, have: map[string]entry{}, donor: latest, shared: want.byPath()}
	spare.Lineage, spare.Boot = r.Lineage, s.boot
	if b.build(want, nil) != nil || errors.Join(b.writeList(), spare.writeLabel()) != nil {
		_ = s.delete(spare.dir) // the next keeper tries again
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l.trees = append(l.trees, spare)
}

func (s *shelves) newTree() (*tree, error) {
	dir, err := os.MkdirTemp(filepath.Join(s.dir, "trees"), "t")
	return &tree{dir: dir}, err
}
