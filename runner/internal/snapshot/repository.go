package snapshot

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentgate/boundary/hostfile"
	"agentgate/runner/internal/project"
)

const gitFolder = ".git"

// A repository is the project's own, a submodule, or one nested in it.
type repository struct {
	project.Project
	path     string // of its work tree, in the snapshot
	settings settings
	folder   *node
}

// relative turns a path in the snapshot into one in the repository.
func (r *repository) relative(path string) string {
	if r.path == "" {
		return path
	}
	return strings.TrimPrefix(path[len(r.path):], "/")
}

// enterRepository deals with the .git in a folder, whatever it is, and returns
// a real folder to stand in its place. That holds only what git needs in order
// to read history and commit, since configuration, hooks, reflogs and the files
// of other tools may all hold secrets.
func (s *scanner) enterRepository(p *place) *node {
	inside := p.below(gitFolder)
	r := &repository{Project: project.At(filepath.Join(s.Project.Root, p.path)), path: p.path}
	switch {
	case !r.IsGit(), s.hidesHistory(inside.path):
		return nil
	case p.path != "" && !s.belongs(r.Project):
		p.omit(inside.path, strayGit)
		return nil
	}
	r.settings = s.settings(r.Project)
	excludes := r.settings.excludes(r.CommonDir)
	p.repository, p.rules = r, (*ignoreRules)(nil).extend(p.path, excludes)

	inside.ignored = true // nothing in it is subject to ignore rules
	inside.only = func(path string, _ bool) bool { return !strings.HasSuffix(path, ".lock") }
	take := func(dir, name string) *node { return s.borrow(filepath.Join(dir, name), inside.below(name)) }
	// Whatever names an object is scanned before the objects, so that none is missing.
	children := []*node{madeFile("config", r.settings.config), take(r.CommonDir, "shallow")}
	for _, name := range stateFiles(r.GitDir) {
		children = append(children, take(r.GitDir, name))
	}
	if r.settings.reftable {
		children = append(children, s.refsAsFiles(r)...)
	} else {
		children = append(children, take(r.GitDir, "HEAD"), take(r.CommonDir, "refs"), take(r.CommonDir, "packed-refs"),
			madeFolder("logs", madeFolder("refs", take(r.CommonDir, "logs/refs/stash"))))
	}
	children = append(children, madeFolder("info",
		madeFile("exclude", excludes), take(r.CommonDir, "info/attributes"), take(r.GitDir, "info/sparse-checkout")))
	r.folder = madeFolder(gitFolder, append(children, s.objectStores(r, inside)...)...)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.repositories = append(p.repositories, r)
	return r.folder
}

// hidesHistory reports whether a never rule names a .git. It need not be listed
// under read, since git is meant to work whatever the task may read.
func (s *scanner) hidesHistory(path string) bool {
	return strings.Contains(s.Policy.Read(path+"/HEAD").Rule, "files.never")
}

// belongs reports whether a nested repository is part of the project. A .git
// file can point anywhere, and must not bring in whatever it names.
func (s *scanner) belongs(nested project.Project) bool {
	if hostfile.Within(nested.CommonDir, s.Project.Root) || hostfile.Within(nested.CommonDir, s.Project.CommonDir) {
		return true
	}
	// A linked worktree's repository points back at it.
	back := strings.TrimSpace(string(readRules(unix.AT_FDCWD, filepath.Join(nested.GitDir, "gitdir"))))
	if !filepath.IsAbs(back) {
		back = filepath.Join(nested.GitDir, back)
	}
	return back == filepath.Join(nested.Root, gitFolder) && filepath.Dir(filepath.Dir(nested.GitDir)) == nested.CommonDir
}

// stateFiles names the index, and the traces of a merge or rebase, that gitDir holds.
func stateFiles(gitDir string) []string {
	return slices.DeleteFunc(listNames(gitDir), func(name string) bool {
		switch name {
		case "index", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "AUTO_MERGE",
			"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "rebase-merge", "rebase-apply", "sequencer":
			return false
		}
		return !strings.HasPrefix(name, "sharedindex.")
	})
}

// borrow scans a path outside the walk, as the node at p. It returns nil if there is none.
func (s *scanner) borrow(source string, p place) (n *node) {
	var st unix.Stat_t
	if err := unix.Lstat(source, &st); err != nil {
		s.missed(p, err)
	} else if stampOf(&st).isFolder() {
		n = s.folder(unix.AT_FDCWD, source, p)
	} else {
		n = s.leaf(unix.AT_FDCWD, source, &st, p)
	}
	if n != nil {
		n.source = source
		_, n.name = split(p.path)
	}
	return n
}

// refsAsFiles rewrites a reftable in git's older form, which has no reflogs in
// it, needs no merging for a linked worktree, and is read by any git inside.
func (s *scanner) refsAsFiles(r *repository) []*node {
	refs, err := s.git(r.Project, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		s.fail(err)
	}
	origin, err := r.Origin(s.ctx)
	if err != nil {
		s.fail(err)
	}
	head := origin.Commit
	if origin.Branch != "" {
		head = "ref: refs/heads/" + string(origin.Branch)
	}
	return []*node{madeFile("HEAD", []byte(head+"\n")), madeFile("packed-refs", refs), madeFolder("refs")}
}

// git names the repository, so that git reads it whoever owns it. The commands
// given here run nothing that its configuration names.
func (s *scanner) git(p project.Project, args ...string) ([]byte, error) {
	return project.Output(p.Git(s.ctx, s.Env, append([]string{"--git-dir=" + p.GitDir, "--work-tree=" + p.Root}, args...)...))
}
