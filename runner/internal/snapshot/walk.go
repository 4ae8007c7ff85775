package snapshot

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"agentgate/boundary/policy"
)

// A place is a folder in a walk, with all that those above it decided.
type place struct {
	path string // in the snapshot
	*findings
	repository *repository // the nearest, if any
	rules      *ignoreRules
	// ignored is set within an ignored folder.
	ignored bool
	// only, if set, says which paths to take in place of the policy.
	only func(path string, folder bool) bool
}

func (p place) below(name string) place {
	p.path = join(p.path, name)
	return p
}

// folder scans the folder called name in the open folder at. It returns nil if
// there is nothing to take. Every step is relative to a descriptor, so a link
// that replaces a folder during the walk is never followed.
func (s *scanner) folder(at int, name string, p place) *node {
	fd, err := openFolder(at, name)
	if err != nil {
		s.missed(p, err)
		return nil
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	names, err := readNames(fd)
	if err := errors.Join(err, unix.Fstat(fd, &st)); err != nil {
		s.missed(p, err)
		return nil
	}
	n := &node{name: name, children: make([]*node, len(names)), stamp: stamp{mode: modeOf(&st), mtime: st.Mtim.Nano(), inode: st.Ino}}

	if i, found := slices.BinarySearch(names, gitFolder); found && p.only == nil {
		n.children[i] = s.enterRepository(&p)
	}
	if _, found := slices.BinarySearch(names, ignoreFile); found && p.repository != nil && !p.ignored {
		p.rules = p.rules.extend(p.path, readRules(fd, ignoreFile))
	}
	var subfolders sync.WaitGroup
	for i, name := range names {
		if s.stopped() || p.overLimit() {
			break
		}
		if name == gitFolder {
			continue
		}
		here := p.below(name)
		if err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			s.missed(here, err)
		} else if isFolder := stampOf(&st).isFolder(); !s.admits(here, isFolder) {
			continue
		} else if isFolder {
			s.goFolder(&subfolders, &n.children[i], fd, name, here)
		} else {
			n.children[i] = s.leaf(fd, name, &st, here)
		}
	}
	subfolders.Wait()
	s.meter.scanned.Add(int64(len(names)))
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child == nil })
	if len(n.children) == 0 && p.path != "" && p.only == nil && s.Policy.Read(p.path).Verdict == policy.Deny {
		p.omit(p.path, forbidden) // it was entered only for what it might hold
		return nil
	}
	return n
}

func (s *scanner) goFolder(group *sync.WaitGroup, result **node, at int, name string, p place) {
	s.do(group, func() {
		if s.leavesOut(name, p) {
			return
		}
		if !p.ignored && p.rules.ignores(p.path, true) {
			*result = s.ignoredFolder(at, name, p)
		} else {
			*result = s.folder(at, name, p)
		}
	})
}

// leaf returns the node of a file or link, and nil for anything else.
func (s *scanner) leaf(at int, name string, st *unix.Stat_t, p place) *node {
	stamp := stampOf(st)
	if !stamp.isFile() && !stamp.isLink() {
		return nil
	}
	if stamp.isFile() && (st.Uid != s.user || st.Mode&unix.S_IRUSR == 0) {
		if err := unix.Faccessat(at, name, unix.R_OK, 0); err != nil {
			s.missed(p, err)
			return nil
		}
	}
	s.noteChange(stamp.ctime)
	p.bytes.Add(stamp.size)
	return &node{name: name, stamp: stamp}
}

func (s *scanner) admits(p place, folder bool) bool {
	if p.only != nil {
		return p.only(p.path, folder)
	}
	if s.allows(p.path, folder) {
		return true
	}
	p.omit(p.path, forbidden)
	return false
}

func (s *scanner) allows(path string, folder bool) bool {
	if s.hidden[path] {
		return false
	}
	if folder {
		return s.Policy.Enter(path)
	}
	return s.Policy.Read(path).Verdict != policy.Deny
}

// missed deals with a path that could not be looked at.
func (s *scanner) missed(p place, err error) {
	switch {
	case vanished(err):
	case denied(err):
		p.omit(p.path, unreadable)
	default:
		s.fail(fmt.Errorf("reading %s: %w", filepath.Join(s.Project.Root, p.path), err))
	}
}
