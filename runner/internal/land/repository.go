package land

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/project"
)

const branchPrefix = "refs/heads/"

// A repository runs git's plumbing in the project, with no hook and no filter.
// Its methods use the context that it was opened with.
type repository struct {
	ctx     context.Context
	project project.Project
	env     []string
	// filters are the drivers in the operator's configuration.
	filters []string
	// index, if set, stands in for the real one.
	index string
}

func (t Tree) openRepository(ctx context.Context, env []string) (repository, error) {
	r := repository{ctx: ctx, project: project.At(t.Root), env: env}
	if !r.project.IsGit() {
		return r, runner.Invalid.Errorf("cannot commit: %s is not a git repository", t.Root).
			WithHint("approve it without --commit or --branch")
	}
	keys, err := r.run(nil, "config", "-z", "--name-only", "--get-regexp", `^filter\..+\.(clean|process)$`)
	if saidNo(err) {
		return r, nil
	}
	for _, key := range fields(keys) {
		r.filters = append(r.filters, key[len("filter."):strings.LastIndexByte(key, '.')])
	}
	return r, err
}

func (r repository) command(args ...string) *exec.Cmd {
	// Even writing the index may pass a file of the work tree through a filter.
	settings := []string{"-c", "core.safecrlf=false", "-c", "i18n.commitEncoding=UTF-8"}
	for _, name := range r.filters {
		key := "filter." + name
		settings = append(settings, "-c", key+".clean=", "-c", key+".process=", "-c", key+".required=false")
	}
	if r.index != "" {
		settings = append(settings, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.ignoreStat=false")
	}
	cmd := r.project.Git(r.ctx, r.env, slices.Concat(settings, args)...)
	if r.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+r.index)
	}
	return cmd
}

// run returns what a command prints, less the last line feed.
func (r repository) run(stdin io.Reader, args ...string) (string, error) {
	cmd := r.command(args...)
	cmd.Stdin = stdin
	out, err := project.Output(cmd)
	return string(bytes.TrimSuffix(out, []byte("\n"))), err
}

// resolve returns the object that name stands for, or nothing if there is none.
func (r repository) resolve(name string) (string, error) {
	id, err := r.run(nil, "rev-parse", "--quiet", "--verify", "--end-of-options", name)
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

// head returns the ref that a commit made now would move, and where it stands.
func (r repository) head() (ref, commit string, err error) {
	if ref, err = r.run(nil, "symbolic-ref", "--quiet", "HEAD"); saidNo(err) {
		ref = "HEAD"
	} else if err != nil {
		return "", "", err
	}
	commit, err = r.resolve("HEAD")
	return ref, commit, err
}

// treeOf returns the tree of a commit, or the empty tree for no commit.
func (r repository) treeOf(commit string) (string, error) {
	if commit == "" {
		return r.run(nil, "mktree")
	}
	tree, err := r.resolve(commit + "^{tree}")
	if err == nil && tree == "" {
		err = fmt.Errorf("the repository no longer has the commit %s", commit)
	}
	return tree, err
}

// saidNo reports whether git answered a question with no, as opposed to failing.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// list joins paths for a command that was given -z.
func list(paths []string) io.Reader {
	var b bytes.Buffer
	for _, p := range paths {
		b.WriteString(p + "\x00")
	}
	return &b
}
