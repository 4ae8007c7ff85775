package change

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

const (
	branches = "refs/heads/"
	// mirror holds the project's branches and HEAD as the stage last took them.
	// The task can rebase onto them, and the next refresh tells by them which
	// refs the task has moved.
	mirror = "refs/remotes/project/"
	// symbolic begins a ref that names another.
	symbolic = "ref: "
	// alternates lists further folders of objects.
	alternates = ".git/objects/info/alternates"
)

// A gitPlan brings a stage's repository up to date, by plain files alone.
type gitPlan struct {
	// objects are written before refs, so that no ref names a missing one.
	objects, refs []write
	origin        store.Origin
}

func planGit(ctx context.Context, v *view, today *tree) (gitPlan, error) {
	var plan gitPlan
	if !today.isFolder(".git") {
		return plan, nil
	}
	names := refNames(today)
	project, err := readRefs(ctx, today.version, names)
	if err != nil {
		return plan, err
	}
	plan.origin = project.origin()
	if v.item(".git").Type != stage.Folder {
		return plan, nil
	}
	for _, name := range slices.Concat(names, slices.Collect(maps.Keys(project))) {
		if isMirrored(name) {
			names = append(names, mirrorOf(name))
		}
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	first, err := readRefs(ctx, v.snapshot.version, names)
	if err != nil {
		return plan, err
	}
	task, err := readRefs(ctx, v.version, names)
	if err != nil {
		return plan, err
	}

	for _, p := range today.below(".git") {
		if isObject(p) && today.item(p).Type == stage.File && v.item(p).Type == stage.Absent {
			plan.objects = append(plan.objects, write{p, today.version(p)})
		}
	}
	updates, follows := updateRefs(first, task, project)
	for _, name := range slices.Sorted(maps.Keys(updates)) {
		plan.refs = append(plan.refs, write{gitPath(name), literal(updates[name] + "\n")})
	}
	copied := []store.Text{".git/shallow", alternates}
	if follows {
		copied = append(copied, ".git/index")
	}
	for _, p := range copied {
		file := today.version(p)
		same, err := file.equals(ctx, v.version(p))
		if err != nil {
			return plan, err
		}
		if !same && file.kind == stage.File {
			plan.refs = append(plan.refs, write{p, file})
		}
	}
	return plan, nil
}

// isObject reports whether p is named for its content, and so never changes.
func isObject(p store.Text) bool {
	for _, prefix := range []string{".git/objects/", ".git/alternates/", ".git/sharedindex."} {
		if strings.HasPrefix(string(p), prefix) {
			return p != alternates
		}
	}
	return false
}

func literal(text string) *version {
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return &version{kind: stage.File, entry: store.Entry{Size: int64(len(text)), Mode: 0o644}, open: open}
}

func gitPath(name string) store.Text { return store.Text(".git/" + name) }

// refs holds the values of refs, HEAD included, by name.
type refs map[string]string

// refNames lists the refs that have a file of their own.
func refNames(t *tree) []string {
	names := []string{"HEAD"}
	for _, p := range t.below(".git/refs") {
		if !t.isFolder(p) {
			names = append(names, strings.TrimPrefix(string(p), ".git/"))
		}
	}
	return names
}

// readRefs reads the packed refs, and over them the files of those named.
func readRefs(ctx context.Context, at func(store.Text) *version, names []string) (refs, error) {
	packed, err := at(".git/packed-refs").read(ctx, maxGitFile)
	if err != nil {
		return nil, err
	}
	found := refs{}
	for line := range strings.Lines(string(packed)) {
		if value, name, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "refs/") && validPath(gitPath(name)) {
			found[name] = value
		}
	}
	for _, name := range names {
		data, err := at(gitPath(name)).read(ctx, maxPath)
		if err != nil {
			return nil, err
		}
		if value := strings.TrimSpace(string(data)); value != "" {
			found[name] = value
		}
	}
	return found, nil
}

// branch returns the full name of the branch that is checked out, if one is.
func (r refs) branch() string {
	if name, ok := strings.CutPrefix(r["HEAD"], symbolic); ok {
		return name
	}
	return ""
}

func (r refs) origin() store.Origin {
	if r.branch() == "" {
		return store.Origin{Commit: r["HEAD"]}
	}
	return store.Origin{Branch: store.Text(strings.TrimPrefix(r.branch(), branches)), Commit: r[r.branch()]}
}

func isMirrored(name string) bool { return name == "HEAD" || strings.HasPrefix(name, branches) }

func mirrorOf(name string) string { return mirror + strings.TrimPrefix(name, branches) }

// updateRefs returns the refs to set in the task's repository, given those of
// its first snapshot and the project's today. A branch that the task has moved
// is kept. Follows says that the task had left HEAD alone, and so takes today's.
func updateRefs(first, task, project refs) (updates refs, follows bool) {
	last := func(name string) string {
		if value := task[mirrorOf(name)]; value != first[mirrorOf(name)] {
			return strings.Replace(value, symbolic+mirror, symbolic+branches, 1)
		}
		return first[name]
	}
	unmoved := func(name string) bool { return name == "" || task[name] == last(name) || task[name] == project[name] }
	follows = unmoved("HEAD") && unmoved(task.branch()) && unmoved(project.branch())

	updates = refs{}
	for name, value := range project {
		switch {
		case name == "refs/stash", strings.HasPrefix(name, mirror):
		case !isMirrored(name):
			updates[name] = value
		default:
			if value != last(name) || name == project.branch() {
				updates[mirrorOf(name)] = strings.Replace(value, symbolic+branches, symbolic+mirror, 1)
			}
			if checkedOut := name == "HEAD" || name == task.branch(); unmoved(name) && (follows || !checkedOut) {
				updates[name] = value
			}
		}
	}
	maps.DeleteFunc(updates, func(name, value string) bool { return task[name] == value })
	return updates, follows
}
