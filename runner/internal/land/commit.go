package land

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"agentgate/runner"
	"agentgate/store"
)

const plainApproval = "approve it without --commit or --branch, and commit it yourself"

// A Commit asks for an approved change to be committed.
type Commit struct {
	// Branch names a new branch, which starts where the task did. Empty means
	// the current one.
	Branch store.Text
	// Message is the task's.
	Message  store.Text
	Task     store.TaskID
	Proposal store.ProposalID
	Digest   store.Digest
	// Env is the operator's environment, from which git learns who commits.
	Env []string
}

// PlanCommit makes a commit of chosen and nothing else, and returns the move of
// a ref that [Tree.Apply] is to make. Until then only unreferenced objects have
// been written. A change that depends on uncommitted edits is a [runner.Conflict].
func (t Tree) PlanCommit(ctx context.Context, chosen *store.Change, ask Commit) (*store.Commit, error) {
	r, err := t.openRepository(ctx, ask.Env)
	if err != nil {
		return nil, err
	}
	c, parent := &store.Commit{}, chosen.Origin.Commit
	if ask.Branch != "" {
		c.Ref, err = r.newBranch(string(ask.Branch))
	} else {
		c.Ref, c.Old, err = r.currentBranch()
		parent = c.Old
	}
	if err != nil {
		return nil, err
	}
	if err := r.checkIdentity(); err != nil {
		return nil, err
	}
	tree, err := t.commitTree(ctx, r, parent, chosen.Files)
	if err != nil {
		return nil, err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if c.New, err = r.run(strings.NewReader(ask.fullMessage()), args...); err != nil {
		return nil, err
	}
	if ask.Branch == "" {
		if _, err := t.planIndex(ctx, newBlobs(r), *c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (r repository) newBranch(name string) (store.Text, error) {
	ref := branchPrefix + name
	invalid := strings.HasPrefix(name, "-") || name == "HEAD" || name == "@" || strings.Contains(name, "\x00")
	if !invalid {
		_, err := r.run(nil, "check-ref-format", ref)
		if invalid = saidNo(err); err != nil && !invalid {
			return "", err
		}
	}
	if invalid {
		return "", runner.Invalid.Errorf("%q is not a valid branch name", name).WithHint("choose one such as fix-login")
	}
	current, _, err := r.head()
	if err != nil {
		return "", err
	}
	others, err := r.run(nil, "for-each-ref", "--format=%(refname)", branchPrefix)
	for other := range strings.SplitSeq(others+"\n"+current, "\n") {
		if other == ref {
			return "", runner.Invalid.Errorf("the branch %s exists already", name).WithHint("choose another name")
		} else if strings.HasPrefix(other, ref+"/") || strings.HasPrefix(ref, other+"/") {
			return "", runner.Invalid.Errorf("git cannot have a branch %s beside %s", name, strings.TrimPrefix(other, branchPrefix)).
				WithHint("choose another name")
		}
	}
	return store.Text(ref), err
}

func (r repository) currentBranch() (store.Text, string, error) {
	// Git's own next commit would conclude these, and one in between would spoil that.
	for _, state := range [][2]string{{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		if _, err := os.Lstat(filepath.Join(r.project.GitDir, state[0])); err == nil {
			return "", "", runner.Conflict.Errorf("cannot commit in the middle of a %s", state[1]).
				WithHint("finish the %s first, or use --branch NAME", state[1])
		}
	}
	ref, commit, err := r.head()
	return store.Text(ref), commit, err
}

func (r repository) checkIdentity() error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.run(nil, "var", role); err != nil {
			return runner.Failed.Errorf("cannot commit: git does not know who you are").
				WithHint("git config --global user.name NAME && git config --global user.email ADDRESS")
		}
	}
	return nil
}

// commitTree merges files onto the commit parent, and returns the tree.
func (t Tree) commitTree(ctx context.Context, r repository, parent string, files []store.File) (string, error) {
	scratch, err := os.MkdirTemp("", "agentgate-commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // the commit is none the worse for it
	c := converter{blobs: newBlobs(r), contents: t.Contents, scratch: scratch}
	if c.tree, err = r.treeOf(parent); err != nil {
		return "", err
	}
	r.index = filepath.Join(scratch, "index")
	if _, err := r.run(nil, "read-tree", c.tree); err != nil {
		return "", err
	}
	if c.base, err = c.readIndex(r); err != nil {
		return "", err
	}
	if err := t.checkCommittable(files, c.base); err != nil {
		return "", err
	}
	edits, err := c.edits(ctx, files)
	if err != nil {
		return "", err
	}

	p := planner{view: c.base, contents: c.blobs, limit: t.mergeLimit(), words: wording{
		line:    "cannot commit the change alone: it builds on an edit of %s:%d that the commit before it lacks",
		file:    "cannot commit the change alone: %s differs in the commit before it (%s)",
		missing: "it is not committed",
		hint:    "commit your own edits and use --commit, or " + plainApproval,
	}}
	if err := cmp.Or(p.run(ctx, edits), p.conflict()); err != nil {
		return "", err
	}
	if len(p.steps) == 0 {
		return "", runner.Invalid.Errorf("the change holds nothing for git to commit").WithHint("approve it without --commit or --branch")
	}
	if err := c.writeIndex(r, p.steps); err != nil {
		return "", err
	}
	return r.run(nil, "write-tree")
}

// checkCommittable refuses files that belong to another repository.
func (t Tree) checkCommittable(files []store.File, base *index) error {
	d, err := t.openDisk()
	if err != nil {
		return err
	}
	defer d.close()
	seen := pathSet{}
	for _, f := range files {
		for _, p := range []string{string(f.Path), string(cmp.Or(f.From, f.Path))} {
			if err := checkPath(p); err != nil {
				return err
			}
			for folder := range parents(p) {
				if !seen[folder] && (base.submodules[folder] || base.folders[folder] == nil && d.exists(folder+"/.git")) {
					return runner.Invalid.Errorf("cannot commit: %s belongs to the submodule or repository %s", p, folder).
						WithHint(plainApproval)
				}
				seen[folder] = true
			}
		}
	}
	return nil
}
