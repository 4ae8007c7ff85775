package project

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"agentgate/runner"
	"agentgate/store"
)

// Origin returns the branch and commit that the project is on.
func (p Project) Origin(ctx context.Context) (store.Origin, error) {
	if !p.IsGit() {
		return store.Origin{}, nil
	}
	if exists(p.CommonDir, "reftable") {
		return p.askOrigin(ctx)
	}
	var origin store.Origin
	value := readLine(filepath.Join(p.GitDir, "HEAD"))
	if ref, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && filepath.IsLocal(ref) {
		origin.Branch = store.Text(ref)
		var err error
		if value, err = p.readRef("refs/heads/" + ref); err != nil || value == "" {
			return origin, err
		}
	}
	if _, err := hex.DecodeString(value); err != nil || len(value) < 40 {
		return p.askOrigin(ctx) // a branch that is an alias of another, or damage
	}
	origin.Commit = value
	return origin, nil
}

// readRef returns nothing for a branch that has no commit yet.
func (p Project) readRef(ref string) (string, error) {
	if value := readLine(filepath.Join(p.CommonDir, ref)); value != "" {
		return value, nil
	}
	packed, err := os.Open(filepath.Join(p.CommonDir, "packed-refs"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer packed.Close()
	lines := bufio.NewScanner(packed)
	for lines.Scan() {
		if value, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			return value, nil
		}
	}
	return "", lines.Err()
}

func (p Project) askOrigin(ctx context.Context) (store.Origin, error) {
	ref, refErr := p.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	commit, commitErr := p.ask(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	for _, err := range []error{refErr, commitErr} {
		if err != nil && !answeredNo(err) {
			return store.Origin{}, runner.Failed.Errorf("cannot tell which branch %s is on: %v", p.Root, err).
				WithHint("see whether `git status` works there")
		}
	}
	return store.Origin{Branch: store.Text(strings.TrimPrefix(ref, "refs/heads/")), Commit: commit}, nil
}

func (p Project) ask(ctx context.Context, args ...string) (string, error) {
	out, err := Output(p.Git(ctx, nil, args...))
	return strings.TrimSpace(string(out)), err
}

func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Moved says in a sentence why work begun at origin may not belong in the
// project as it is now, or returns nothing. New commits are no move.
func (p Project) Moved(ctx context.Context, origin store.Origin) (why string, err error) {
	if operation := p.operation(); operation != "" {
		return "the project is in the middle of " + operation, nil
	}
	if origin == (store.Origin{}) {
		return "", nil
	}
	if !p.IsGit() {
		return fmt.Sprintf("the task started on %s, and the project is no longer a git repository", describe(origin)), nil
	}
	now, err := p.Origin(ctx)
	if err != nil || now == origin || now.Branch != "" && now.Branch == origin.Branch {
		return "", err
	}
	if now.Branch == origin.Branch {
		if _, err := p.ask(ctx, "merge-base", "--is-ancestor", "--end-of-options", origin.Commit, now.Commit); err == nil {
			return "", nil
		}
	}
	return fmt.Sprintf("the task started on %s, and the project is now on %s", describe(origin), describe(now)), ctx.Err()
}

// operation names what git has begun and not finished.
func (p Project) operation() string {
	if !p.IsGit() {
		return ""
	}
	for _, sign := range []struct{ file, operation string }{
		{"rebase-apply/applying", "`git am`"},
		{"rebase-apply", "a rebase"},
		{"rebase-merge", "a rebase"},
		{"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"sequencer/todo", "a cherry-pick or revert"},
	} {
		if exists(p.GitDir, sign.file) {
			return sign.operation
		}
	}
	return ""
}

func describe(origin store.Origin) string {
	if origin.Branch != "" {
		return "branch " + string(origin.Branch)
	}
	return fmt.Sprintf("a detached HEAD at %.12s", origin.Commit)
}
