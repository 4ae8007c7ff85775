package cli

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/store"
)

// selectionFlags are --only and --hunk.
type selectionFlags struct{ only, hunks []string }

func (s *selectionFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.only, "only", nil, "take only this file or folder, a `PATH` in the project (repeatable)")
	cmd.Flags().StringArrayVar(&s.hunks, "hunk", nil, "take only these hunks of a file, as `PATH:N` or PATH:N,M (repeatable)")
}

// picks reads the flags, with their paths as typed.
func (s *selectionFlags) picks() (store.Selection, error) {
	var picks store.Selection
	for _, only := range s.only {
		if only == "" {
			return nil, runner.Invalid.Errorf("--only is empty").WithHint("name a file or a folder, or leave it out to take the whole change")
		}
		picks = append(picks, store.Pick{Path: store.Text(only)})
	}
	for _, hunk := range s.hunks {
		malformed := runner.Invalid.Errorf("--hunk %q is not PATH:N", hunk).WithHint("hunks count from 1 in each file, as `agentgate diff --numbered` shows them")
		colon := strings.LastIndexByte(hunk, ':')
		if colon < 1 {
			return nil, malformed
		}
		pick := store.Pick{Path: store.Text(hunk[:colon])}
		for number := range strings.SplitSeq(hunk[colon+1:], ",") {
			n, err := strconv.Atoi(number)
			if err != nil || n < 1 {
				return nil, malformed
			}
			pick.Hunks = append(pick.Hunks, n)
		}
		picks = append(picks, pick)
	}
	return picks, nil
}

// part reads a proposal's id and the selection that the flags make from it.
func (a *app) part(ctx context.Context, arg string, flags selectionFlags) (part runner.Part, err error) {
	picks, err := flags.picks()
	if err != nil {
		return part, err
	}
	if len(picks) == 0 {
		part.Proposal, err = a.proposalID(ctx, arg)
		return part, err
	}
	p, err := a.change(ctx, arg)
	if err != nil {
		return part, err
	}
	task, err := a.client.Task(ctx, p.Task.String())
	if err != nil {
		return part, err
	}
	here := a.placeIn(task)
	for _, pick := range picks {
		// What is left out is denied, so a guess could cost the file that was meant.
		if typed := string(pick.Path); here.ambiguous(typed, knownIn(p.Change)) {
			return part, runner.Invalid.Errorf("%s is in the change both here and at the project's top", typed).
				WithHint("write ./%s for the one here, or run this from the top for the other", typed)
		}
	}
	return runner.Part{Proposal: p.ID, Selection: here.selectFrom(p.Change, picks)}, nil
}

// A place is where the operator stands, as seen from a project.
type place struct {
	project string
	// folder is relative to the project. Outside it, it is the project's top.
	folder string
}

func (a *app) placeIn(task store.Task) place {
	p := place{project: string(task.Project), folder: "."}
	if dir, err := a.Getwd(); err == nil {
		if folder, ok := p.within(dir); ok {
			p.folder = folder
		}
	}
	return p
}

// within makes an absolute path relative to the project. The project may be
// reached through a link, but links inside it are not followed.
func (p place) within(abs string) (string, bool) {
	for dir, rest := filepath.Clean(abs), "."; dir != filepath.Dir(dir); dir, rest = filepath.Dir(dir), path.Join(filepath.Base(dir), rest) {
		if resolved, _ := filepath.EvalSymlinks(dir); dir == p.project || resolved == p.project {
			return rest, true
		}
	}
	return "", false
}

// resolve makes a typed path relative to the project. It is taken from the
// project's top if known says that it names something there, and otherwise
// from the current folder. A path that begins with . or .. is always the latter.
func (p place) resolve(typed string, known func(string) bool) string {
	if filepath.IsAbs(typed) {
		if inside, ok := p.within(typed); ok {
			return inside
		}
		return typed
	}
	fromTop, fromHere := path.Clean(typed), path.Join(p.folder, typed)
	if first, _, _ := strings.Cut(typed, "/"); first == "." || first == ".." || !known(fromTop) && known(fromHere) {
		return fromHere
	}
	return fromTop
}

func (p place) ambiguous(typed string, known func(string) bool) bool {
	chosen, fromHere := p.resolve(typed, known), path.Join(p.folder, typed)
	return !filepath.IsAbs(typed) && chosen != fromHere && known(chosen) && known(fromHere)
}

func knownIn(c *store.Change) func(name string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(c.Files, func(f store.File) bool { return covers(name, f.Path) || covers(name, f.From) })
	}
}

func (p place) selectFrom(c *store.Change, picks store.Selection) store.Selection {
	known := knownIn(c)
	var selection store.Selection
	for _, pick := range picks {
		// Where a folder became a file, only the last slash tells the two apart.
		folder := strings.HasSuffix(string(pick.Path), "/")
		pick.Path = store.Text(p.resolve(string(pick.Path), known))
		if folder && pick.Path != "." && !strings.HasSuffix(string(pick.Path), "/") {
			pick.Path += "/"
		}
		if pick.Path != "." || len(pick.Hunks) > 0 {
			selection = append(selection, pick)
			continue
		}
		for _, f := range c.Files {
			selection = append(selection, store.Pick{Path: f.Path})
		}
	}
	return selection
}

// covers reports whether name is file or a folder above it.
func covers(name string, file store.Text) bool { return hostfile.Within(string(file), name) }
