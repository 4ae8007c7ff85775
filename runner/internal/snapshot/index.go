package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgate/boundary/policy"
	"agentgate/runner/internal/project"
	"agentgate/store"
)

// A maskedIndex is an index in which the files that a snapshot leaves out are
// marked skip-worktree, so that git does not take them for deleted.
type maskedIndex struct {
	node *node // nil if the operator's index will do
	// forbidden are the tracked paths that the policy hides.
	forbidden []string
}

// finishRepositories masks each index, now that the walk knows what is left out.
func (s *scanner) finishRepositories(found *findings) (notices []store.Text, err error) {
	slices.SortFunc(found.repositories, func(a, b *repository) int { return strings.Compare(a.path, b.path) })
	omitted := slices.DeleteFunc(slices.Sorted(maps.Keys(found.omitted)), func(path string) bool {
		return found.omitted[path] == oversize // whose tracked files are kept
	})
	var exposed []string
	for _, r := range found.repositories {
		problem := r.settings.problem
		own := pathSet(omitted).below(r.path)
		if problem == nil && r.folder.child("index") != nil && (r.path == "" || len(own) > 0) {
			var masked maskedIndex
			masked, problem = s.recall.indexes.get(r.Root, fmt.Sprintf("%s %s %q", r.GitDir, s.policyDigest, own),
				func() (maskedIndex, []string, error) {
					masked, err := s.maskIndex(r, found.omitted)
					return masked, []string{r.indexFile()}, err
				})
			if masked.node != nil {
				r.folder.children[slices.Index(r.folder.children, r.folder.child("index"))] = masked.node
			}
			exposed = append(exposed, masked.forbidden...)
		}
		if problem != nil {
			notices = append(notices, store.Text(fmt.Sprintf("git may not work in the snapshot of %s: %v", r.Root, problem)))
		}
	}
	if len(exposed) > 0 {
		notices = append(notices, trackedNotice(exposed))
	}
	return notices, s.ctx.Err()
}

func (r *repository) indexFile() string { return filepath.Join(r.GitDir, "index") }

func (s *scanner) maskIndex(r *repository, omitted map[string]omission) (masked maskedIndex, err error) {
	listing, err := s.git(r.Project, "ls-files", "-z", "-t")
	if errors.Is(err, project.ErrNoGit) {
		return masked, nil
	} else if err != nil {
		return masked, err
	}
	var skip strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		tag, name, ok := strings.Cut(entry, " ")
		if !ok {
			continue
		}
		path := join(r.path, name)
		hidden := s.Policy.Read(path).Verdict == policy.Deny
		if hidden {
			masked.forbidden = append(masked.forbidden, strings.Clone(path))
		}
		// Only a plain entry can take the mark: an unmerged one cannot.
		if tag == "H" && (hidden || leftOut(omitted, path)) {
			skip.WriteString(name + "\x00")
		}
	}
	masked.forbidden = slices.Compact(masked.forbidden)
	if skip.Len() > 0 {
		masked.node, err = s.markSkipped(r, skip.String())
	}
	return masked, err
}

func leftOut(omitted map[string]omission, path string) bool {
	for ; path != ""; path, _ = split(path) {
		if why, ok := omitted[path]; ok && why != oversize {
			return true
		}
	}
	return false
}

// markSkipped edits a copy of the index. Git is given an empty work tree, so it
// reads no file and runs no filter. The result keeps the original's time, by
// which git tells the entries whose stat it cannot trust.
func (s *scanner) markSkipped(r *repository, names string) (*node, error) {
	dir, err := os.MkdirTemp(s.scratch, "index")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the next Open removes what stays
	index, empty := filepath.Join(dir, "index"), filepath.Join(dir, "empty")
	mtime := stampAt(r.indexFile()).mtime
	data, err := os.ReadFile(r.indexFile())
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Mkdir(empty, 0o700), os.WriteFile(index, data, 0o600), os.Chtimes(index, time.Time{}, time.Unix(0, mtime)))
	if err != nil {
		return nil, err
	}
	cmd := r.Git(s.ctx, s.Env, "--git-dir="+r.GitDir, "--work-tree="+empty, "-c", "core.splitIndex=false", "-c", "core.untrackedCache=false",
		"update-index", "--skip-worktree", "-z", "--stdin")
	cmd.Dir, cmd.Stdin, cmd.Env = empty, strings.NewReader(names), append(cmd.Env, "GIT_INDEX_FILE="+index)
	if _, err := project.Output(cmd); err != nil {
		return nil, err
	}
	if data, err = os.ReadFile(index); err != nil {
		return nil, err
	}
	n := madeFile("index", data)
	n.mtime = mtime
	return n, nil
}

// tracked returns the paths in a repository's index.
func (s *scanner) tracked(r *repository) (pathSet, error) {
	return s.recall.tracked.get(r.Root, r.GitDir, func() (pathSet, []string, error) {
		paths, err := parseTracked(s.git(r.Project, "ls-files", "-z"))
		return paths, []string{r.indexFile()}, err
	})
}
