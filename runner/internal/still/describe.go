package still

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/runner/diff"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

// A description is for reading, so it is kept to a size that can be read.
const (
	mostFiles = 200
	mostBytes = 256 << 10
	// largestFile is the largest that is compared with its earlier self.
	largestFile = 4 << 20
)

// Describe fills in what an action will see. The files that its arguments name
// come first, and then the rest, with those that ignored picks last. Of git's own
// files, only those that can make it run something are shown.
func (s *Still) Describe(ctx context.Context, a *store.Action, args []string, ignored func(paths []string) (map[string]bool, error)) error {
	a.Stage = s.Sum()
	var items []item
	var paths []string
	for i, it := range s.items {
		implied := it.Type == stage.Folder && s.before(it.Path) == nil && s.holdsAny(i)
		if isBookkeeping(it.Path) {
			a.History = true
		} else if !implied {
			items, paths = append(items, it), append(paths, string(it.Path))
		}
	}
	last, err := ignored(slices.DeleteFunc(paths, func(name string) bool { return strings.HasPrefix(name, ".git/") }))
	if err != nil {
		return err
	}
	line, ranks := strings.Join(args, " "), map[store.Text]int{}
	for _, it := range items {
		switch name := string(it.Path); {
		case strings.Contains(line, name), path.Base(name) == path.Base(args[0]): // the PATH may find it
			ranks[it.Path] = -2
		case last[name]:
			ranks[it.Path] = 1
		case strings.Contains(line, path.Base(name)):
			ranks[it.Path] = -1
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return ranks[a.Path] - ranks[b.Path] })

	room := mostBytes
	for _, it := range items[:min(len(items), mostFiles)] {
		file, err := s.describe(ctx, it, &room)
		if err != nil {
			return err
		}
		a.Staged = append(a.Staged, file)
	}
	a.StagedMore = len(items) - len(a.Staged)
	return nil
}

// holdsAny reports whether anything is listed below the folder items[i].
func (s *Still) holdsAny(i int) bool {
	below := s.items[i].Path + "/"
	at, _ := slices.BinarySearchFunc(s.items, below, func(it item, name store.Text) int { return strings.Compare(string(it.Path), string(name)) })
	return at < len(s.items) && strings.HasPrefix(string(s.items[at].Path), string(below))
}

func isBookkeeping(name store.Text) bool {
	rest, ok := strings.CutPrefix(string(name), ".git/")
	top, _, _ := strings.Cut(rest, "/")
	return ok && (slices.Contains([]string{"objects", "refs", "logs", "index", "packed-refs", "COMMIT_EDITMSG"}, top) || strings.HasSuffix(top, "HEAD"))
}

func (s *Still) describe(ctx context.Context, it item, room *int) (store.StagedFile, error) {
	file, before := store.StagedFile{Path: it.Path, Status: store.Modified}, s.before(it.Path)
	if before == nil {
		file.Status = store.Added
	}
	switch it.Type {
	case stage.Absent:
		if file.Status = store.Deleted; before.IsDir() {
			file.Note = "a folder, with all in it"
		}
		return file, nil
	case stage.Folder:
		file.Note = "a folder"
		return file, nil
	case stage.Link:
		file.Note = "a link to " + it.Link
		return file, nil
	}
	if before == nil && it.Mode&0o111 != 0 || before != nil && before.Mode() != it.Mode {
		file.Note = store.Text(fmt.Sprintf("mode %o", uint32(it.Mode)))
	}
	if file.Unshown = true; it.Size > largestFile || *room <= 0 {
		return file, nil
	}
	var old []byte
	if before != nil && before.Mode().IsRegular() && before.Size() <= largestFile {
		old, _ = os.ReadFile(filepath.Join(s.lower, string(it.Path))) // without it, every line shows as new
	}
	content, err := s.stage.Open(ctx, it.Path)
	if err != nil {
		return file, err
	}
	defer content.Close()
	now, err := io.ReadAll(io.LimitReader(content, largestFile))
	if err != nil || !diff.IsText(now) {
		return file, err
	}
	if !diff.IsText(old) {
		old = nil
	}
	lines, size := unified(old, now)
	if size <= *room {
		file.Lines, file.Unshown, *room = lines, false, *room-size
	}
	return file, nil
}

// unified returns the lines of a diff, each with its sign and without its line feed.
func unified(before, after []byte) (lines []store.Text, size int) {
	old, now := diff.Lines(before), diff.Lines(after)
	add := func(sign string, some [][]byte) {
		for _, line := range some {
			lines, size = append(lines, store.Text(sign+strings.TrimSuffix(string(line), "\n"))), size+len(line)+8
		}
	}
	for _, hunk := range diff.Hunks(before, after) {
		at := max(hunk[0].Old-diff.Context, 0)
		if len(old) > 0 {
			lines = append(lines, store.Text(fmt.Sprintf("@@ line %d", hunk[0].New-(hunk[0].Old-at)+1)))
		}
		for _, edit := range hunk {
			add(" ", old[at:edit.Old])
			add("-", old[edit.Old:edit.OldEnd])
			add("+", now[edit.New:edit.NewEnd])
			at = edit.OldEnd
		}
		add(" ", old[at:min(at+diff.Context, len(old))])
	}
	return lines, size
}
