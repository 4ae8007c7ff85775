package snapshot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// A Graft is a folder that a snapshot takes from elsewhere than the project. No
// change in one is ever proposed.
type Graft struct {
	// Name is a path in the project, or ~/ and a path in the task's home folder.
	Name store.Text
	// Source holds files that never change, and that the snapshot's owner owns.
	// If it is empty, so is the folder.
	Source string `json:"-"`
	// Path is where the snapshot has it. [Store.Take] fills it in.
	Path store.Text
	// Shared is set if tasks write it for each other.
	Shared bool `json:",omitempty"`
}

// InHome returns a graft's path below the home folder, if it belongs there.
func (g Graft) InHome() (string, bool) { return strings.CutPrefix(string(g.Name), "~/") }

// Only the project's path is a stage, so the home folder's grafts lie in it too:
// within git's folder, which tools pass over, if there is one.
const (
	homeInGit   = gitFolder + "/agentgate-home"
	homeAlone   = ".agentgate-home"
	lentVersion = -2 // as a ctime, which each new link to the file would change
)

// Grafts returns those of the snapshot in dir.
func Grafts(dir string) []Graft {
	f := frozen{dir: filepath.Dir(dir)}
	if f.treeDir() != dir || f.readSummary() != nil {
		return nil
	}
	return f.Grafts
}

// Regraft returns the grafts that give another snapshot the same folders. This one must stay held.
func (s *Snapshot) Regraft() []Graft {
	grafts := slices.Clone(s.Grafts)
	for i, g := range grafts {
		grafts[i].Source = filepath.Join(s.Dir, string(g.Path))
	}
	return grafts
}

// IsDependencies reports whether a folder's name is enough to tell that a package manager fills it.
func IsDependencies(name string) bool {
	return slices.Contains([]string{"node_modules", ".venv", ".tox", ".nox", "__pypackages__"}, name)
}

// leavesOut reports whether a folder gives way to a graft, or was built for
// another system. One in which git tracks a file always stays.
func (s *scanner) leavesOut(name string, p place) bool {
	grafted := slices.ContainsFunc(s.Grafts, func(g Graft) bool { return string(g.Name) == p.path })
	mayBeBuilt := slices.Contains([]string{"venv", "target", "_build", ".build", "bundle", ".direnv"}, name)
	if !grafted && (!s.Foreign || !IsDependencies(name) && (!mayBeBuilt || !p.ignored && !p.rules.ignores(p.path, true))) {
		return false
	}
	if p.repository != nil {
		tracked, err := s.tracked(p.repository)
		if err != nil {
			s.fail(err)
		}
		if tracked.covers(p.repository.relative(p.path)) {
			return false
		}
	}
	if !grafted {
		p.omit(p.path, foreign)
	}
	return true
}

// graft adds the grafts to a scanned project, outer ones first.
func (s *scanner) graft(v *view) error {
	home := homeAlone
	if git := v.root.child(gitFolder); git != nil && git.isFolder() {
		home = homeInGit
	}
	for _, g := range slices.SortedStableFunc(slices.Values(s.Grafts), func(a, b Graft) int { return strings.Compare(string(a.Name), string(b.Name)) }) {
		at := string(g.Name)
		rest, inHome := g.InHome()
		if inHome {
			at = home + "/" + rest
		}
		inner := slices.ContainsFunc(v.grafts, func(outer Graft) bool { return hostfile.Within(at, string(outer.Path)) })
		folder, name := split(at)
		parent := v.root.open(folder, inHome || inner)
		if parent == nil || !inHome && !inner && parent.child(name) != nil {
			v.notices = append(v.notices, store.Text(at+" is not kept between tasks: git tracks files there, or it has no place as a folder in the snapshot"))
			continue
		}
		n := madeFolder(name)
		if g.Source != "" {
			var err error
			if n, err = s.lent(unix.AT_FDCWD, g.Source); err != nil {
				return fmt.Errorf("reading the cache of %s: %w", g.Name, err)
			}
			n.name, n.source = name, g.Source
		}
		parent.put(n)
		g.Path = store.Text(at)
		v.grafts = append(v.grafts, g)
	}
	return nil
}

// open returns the folder at a path, or nil. It copies each node on the way, as
// git's may be recalled by a later scan.
func (n *node) open(path string, build bool) *node {
	if path == "" {
		return n
	}
	name, rest, _ := strings.Cut(path, "/")
	next := madeFolder(name)
	if old := n.child(name); old != nil && old.isFolder() {
		*next = *old
	} else if !build {
		return nil
	}
	n.put(next)
	return next.open(rest, build)
}

func (n *node) put(child *node) {
	others := slices.DeleteFunc(slices.Clone(n.children), func(c *node) bool { return c.name == child.name })
	n.children = inOrder(append(others, child))
}

// lent scans a graft's source, whose files a snapshot links and need not copy.
func (s *scanner) lent(at int, name string) (*node, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(at, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return nil, err
	}
	n := &node{name: name, stamp: stampOf(&st)}
	if n.ctime = lentVersion; !n.isFolder() {
		return n, nil
	}
	n.size = 0
	fd, err := openFolder(at, name)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	names, err := readNames(fd)
	for _, name := range names {
		child, err := s.lent(fd, name)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	s.meter.scanned.Add(int64(len(names)))
	return n, err
}

// IsHome reports whether a path is in the place that holds the home folder's grafts.
func IsHome(path store.Text) bool {
	return hostfile.Within(string(path), homeInGit) || hostfile.Within(string(path), homeAlone)
}

// Grafted reports whether a path is no part of the project.
func (s *Snapshot) Grafted(path store.Text) bool {
	return slices.ContainsFunc(s.Grafts, func(g Graft) bool {
		return IsHome(g.Path) && IsHome(path) || hostfile.Within(string(path), string(g.Path))
	})
}
