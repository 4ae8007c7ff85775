package land

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/project"
	"agentgate/store"
)

// A converter turns files as the work tree holds them into objects as `git add`
// would make them, which under core.autocrlf or .gitattributes differ. The
// attributes are those of the commit that the change goes on top of.
type converter struct {
	blobs
	contents store.ContentReader
	// tree is that commit's, and base lists it.
	tree string
	base *index
	// scratch is a folder to work in.
	scratch string
}

// edits returns a change's edits in git's terms.
func (c converter) edits(ctx context.Context, files []store.File) ([]edit, error) {
	befores, afters := map[string]store.Entry{}, map[string]store.Entry{}
	// Git leaves CRLF alone in a file that it already holds so, even renamed.
	var renamed []store.Step
	for _, f := range files {
		old := string(cmp.Or(f.From, f.Path))
		if f.After.Exists() {
			befores[old], afters[string(f.Path)] = f.Before, f.After
		}
		if held := c.base.spots[old].entry; f.From != "" && held.IsFile() {
			renamed = append(renamed, store.Step{Path: f.Path, To: held})
		}
	}
	if err := c.convert(ctx, "before", befores, nil); err != nil {
		return nil, err
	}
	if err := c.convert(ctx, "after", afters, renamed); err != nil {
		return nil, err
	}
	var edits []edit
	for _, f := range files {
		e := edit{path: string(f.Path), source: string(f.From), after: afters[string(f.Path)]}
		e.before = befores[cmp.Or(e.source, e.path)]
		if !f.After.Exists() {
			// Deleting the committed version takes in none of the operator's edits.
			e.before = c.base.spots[e.path].entry
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// convert replaces each of entries with its object. Plain files are laid out
// in a folder and added in one go. Links and .gitattributes go through a pipe,
// so that git never meets anything of the task's that could steer it.
func (c converter) convert(ctx context.Context, name string, entries map[string]store.Entry, seeds []store.Step) error {
	top := filepath.Join(c.scratch, name)
	var plain []string
	for p, e := range entries {
		var id string
		var err error
		switch {
		case e.IsLink():
			id, err = c.repository.run(strings.NewReader(string(e.Link)), "hash-object", "-w", "--no-filters", "--stdin")
			entries[p] = c.entry(gitLink, id)
		case e.IsFile() && strings.EqualFold(path.Base(p), ".gitattributes"):
			id, err = c.hashAs(ctx, p, e)
			entries[p] = c.entry(gitModeOf(e), id)
		case e.IsFile():
			plain, err = append(plain, p), c.layOut(ctx, filepath.Join(top, p), e)
		}
		if err != nil {
			return err
		}
	}
	if len(plain) == 0 {
		return nil
	}
	slices.Sort(plain)

	r := c.repository
	r.index = top + ".index"
	if _, err := r.run(nil, "read-tree", c.tree); err != nil {
		return err
	}
	if err := c.checkFilters(r, plain); err != nil {
		return err
	}
	if err := c.writeIndex(r, seeds); err != nil {
		return err
	}
	add := r.command("-c", "core.ignoreCase=false", "update-index", "--add", "--replace", "-z", "--stdin")
	add.Dir, add.Stdin = top, list(plain)
	add.Env = append(add.Env, "GIT_DIR="+r.project.GitDir, "GIT_WORK_TREE="+top)
	if _, err := project.Output(add); err != nil {
		return err
	}
	added, err := c.readIndex(r)
	if err != nil {
		return err
	}
	for _, p := range plain {
		_, id := c.object(added.spots[p].entry)
		if id == "" {
			return runner.Invalid.Errorf("cannot commit: git does not take the name %s", p).WithHint(plainApproval)
		}
		entries[p] = c.entry(gitModeOf(entries[p]), id)
	}
	return os.RemoveAll(top)
}

func gitModeOf(e store.Entry) string {
	if e.Mode&0o100 != 0 {
		return gitExecutable
	}
	return gitFile
}

func (c converter) hashAs(ctx context.Context, p string, e store.Entry) (string, error) {
	content, err := c.contents.Content(ctx, e.Content)
	if err != nil {
		return "", err
	}
	defer content.Close()
	return c.repository.run(content, "hash-object", "-w", "--path="+p, "--stdin")
}

func (c converter) layOut(ctx context.Context, file string, e store.Entry) error {
	content, err := c.contents.Content(ctx, e.Content)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return cmp.Or(err, f.Close())
}

// checkFilters refuses a path that one of the operator's filters would clean.
// Running the filter could run a script that a task wrote, and passing it over
// would commit, say, the plain text of a file that is kept encrypted.
func (c converter) checkFilters(r repository, paths []string) error {
	if len(r.filters) == 0 {
		return nil
	}
	for _, from := range [][]string{{"--cached"}, nil} {
		out, err := r.run(list(paths), slices.Concat([]string{"check-attr"}, from, []string{"-z", "--stdin", "filter"})...)
		if err != nil {
			return err
		}
		for answer := range slices.Chunk(strings.Split(out, "\x00"), 3) {
			if len(answer) == 3 && slices.Contains(r.filters, answer[2]) {
				return runner.Invalid.Errorf("cannot commit: %s goes through git's filter %q, and agentgate runs no filter", answer[0], answer[2]).
					WithHint(plainApproval)
			}
		}
	}
	return nil
}
