package depot

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Trees that no stage holds are kept for so many lineages, and so long.
const (
	keptLineages = 64
	KeptFor      = 14 * 24 * time.Hour
)

// shelves are a depot as its keeper knows it.
type shelves struct {
	dir, boot string

	mu       sync.Mutex
	lineages map[string]*lineage
	// holds has each stage's trees by their slots.
	holds map[string]map[string]*tree
}

// A lineage is the trees that share files.
type lineage struct {
	// Guarded by shelves.mu. Nothing is pruned from a lineage that has users.
	trees []*tree // the latest first
	users int
	// turn admits one copy at a time.
	turn sync.Mutex
}

// bootID tells one start of a kernel from all others. It is empty where the kernel has none.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// openShelves removes what an earlier keeper left unfinished.
func openShelves(dir string) (*shelves, error) {
	s := &shelves{dir: dir, boot: bootID(), lineages: map[string]*lineage{}, holds: map[string]map[string]*tree{}}
	_ = os.RemoveAll(filepath.Join(dir, "trash")) // it only takes up space
	for _, folder := range []string{"trees", "stages", "trash"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	trees, err := names(filepath.Join(dir, "trees"))
	if err != nil {
		return nil, err
	}
	byName := map[string]*tree{}
	for _, name := range trees {
		t := &tree{dir: filepath.Join(dir, "trees", name)}
		if t.readLabel() != nil {
			_ = s.delete(t.dir)
			continue
		}
		byName[name] = t
		l := s.lineage(t.Lineage)
		l.trees = append(l.trees, t)
	}
	for _, l := range s.lineages {
		slices.SortFunc(l.trees, func(a, b *tree) int { return b.Used.Compare(a.Used) })
	}
	stages, err := names(filepath.Join(dir, "stages"))
	for _, stage := range stages {
		s.holds[stage] = map[string]*tree{}
		slots, _ := names(s.holdLink(stage, "")) // it may have been cut short
		for _, slot := range slots {
			if name, _ := os.Readlink(s.holdLink(stage, slot)); byName[name] != nil {
				s.holds[stage][slot] = byName[name]
			}
		}
	}
	return s, err
}

// lineage needs s.mu.
func (s *shelves) lineage(key string) *lineage {
	if s.lineages[key] == nil {
		s.lineages[key] = new(lineage)
	}
	return s.lineages[key]
}

// isHeld needs s.mu.
func (s *shelves) isHeld(t *tree) bool {
	for _, slots := range s.holds {
		for _, held := range slots {
			if held == t {
				return true
			}
		}
	}
	return false
}

func (s *shelves) holdLink(stage, slot string) string {
	return filepath.Join(s.layers(stage).Dir, "holds", slot)
}

func (s *shelves) open(st Stage) (reply opened, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	layers := s.layers(st.Name)
	if st.Old && !layers.Exist() {
		return opened{Lost: true}, nil
	}
	if s.holds[st.Name] == nil {
		s.holds[st.Name] = map[string]*tree{}
	}
	errs := []error{os.MkdirAll(s.holdLink(st.Name, ""), 0o700), os.MkdirAll(filepath.Join(s.dir, FilePath(st.Name, "")), 0o700)}
	if !st.Old {
		errs = append(errs, layers.MakeFor(st.Owner))
	}
	for name, file := range st.Files {
		name = filepath.Join(s.dir, FilePath(st.Name, name))
		_ = os.Remove(name) // if it stays, it is overwritten
		errs = append(errs, os.WriteFile(name, file.Content, file.Mode), os.Chown(name, st.Owner.UID, st.Owner.GID))
	}
	if lower := s.holds[st.Name][LowerSlot]; lower != nil && lower.isWhole(s.boot) {
		reply.Lower = lower.path()
	}
	return reply, errors.Join(errs...)
}

func (s *shelves) discard(stages []string) (err error) {
	for _, stage := range stages {
		err = errors.Join(err, s.delete(s.layers(stage).Dir))
		s.mu.Lock()
		delete(s.holds, stage)
		s.mu.Unlock()
	}
	for _, t := range s.unwanted() {
		err = errors.Join(err, s.delete(t.dir))
	}
	return err
}

// unwanted forgets all but the held trees and, for recent lineages, the latest
// and one spare. Updating a spare is far quicker than linking every file while
// the latest is held, and it costs little disk, since they share files.
func (s *shelves) unwanted() (gone []*tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.lineages, func(_ string, l *lineage) bool { return l.users == 0 && len(l.trees) == 0 })
	idle := slices.DeleteFunc(slices.Collect(maps.Values(s.lineages)), func(l *lineage) bool { return l.users > 0 })
	slices.SortFunc(idle, func(a, b *lineage) int { return b.trees[0].Used.Compare(a.trees[0].Used) })
	for rank, l := range idle {
		latest, spared := l.trees[0], false
		recent := rank < keptLineages && time.Since(latest.Used) < KeptFor
		l.trees = slices.DeleteFunc(l.trees, func(t *tree) bool {
			switch {
			case s.isHeld(t), recent && t == latest:
				return false
			case recent && !spared:
				spared = true
				return false
			}
			gone = append(gone, t)
			return true
		})
	}
	return gone
}

// delete moves a folder aside first, so that no part of it is ever taken for the whole.
func (s *shelves) delete(dir string) error {
	trash := filepath.Join(s.dir, "trash", rand.Text())
	if err := os.Rename(dir, trash); errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return os.RemoveAll(dir) // a full disk may refuse a rename
	}
	return os.RemoveAll(trash)
}

func names(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}
