package change

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"agentgate/store"
)

// Limits, in bytes, on a request's words and on what is read to find them.
const (
	maxTitle   = 200
	maxMessage = 64 << 10
	maxGitFile = 16 << 20
)

// subject returns the first line of message that says anything.
func subject(message store.Text) store.Text {
	line, _, _ := strings.Cut(strings.TrimSpace(string(message)), "\n")
	return store.Text(strings.TrimSpace(line))
}

// shorten cuts s to about limit bytes, and marks the cut.
func shorten(s store.Text, limit int) store.Text {
	if len(s) <= limit {
		return s
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(s[limit]); back++ {
		limit--
	}
	return s[:limit] + "…"
}

// summary is the title of a change that came with no account of itself.
func summary(c *store.Change) store.Text {
	verbs := map[store.Status]string{store.Added: "Add", store.Modified: "Change", store.Deleted: "Delete", store.Renamed: "Rename"}
	switch folders := len(c.NewFolders) + len(c.GoneFolders); {
	case len(c.Files) == 1 && c.Files[0].From != "":
		return "Rename " + c.Files[0].From + " to " + c.Files[0].Path
	case len(c.Files) > 0:
		status := c.Files[0].Status
		if slices.ContainsFunc(c.Files, func(f store.File) bool { return f.Status != status }) {
			status = store.Modified
		}
		return headline(verbs[status], path.Base(string(c.Files[0].Path)), len(c.Files)-1, "file")
	case len(c.NewFolders) > 0:
		return headline("Add", string(asFolder(c.NewFolders[0])), folders-1, "folder")
	case folders > 0:
		return headline("Delete", string(asFolder(c.GoneFolders[0])), folders-1, "folder")
	}
	return "Change nothing"
}

func headline(verb, first string, more int, noun string) store.Text {
	if more == 0 {
		return store.Text(verb + " " + first)
	}
	return store.Text(fmt.Sprintf("%s %s and %s", verb, first, count(more, "more "+noun)))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// commitMessage returns the message of the task's last commit, followed by the
// subjects of its others since then. It reads git's own notes, because git
// itself must never run on files that a task wrote.
func commitMessage(ctx context.Context, v *view, since time.Time) (store.Text, error) {
	const reflog, lastMessage = ".git/logs/HEAD", ".git/COMMIT_EDITMSG"
	if _, ok := v.listed[reflog]; !ok {
		return "", nil
	}
	var files [3][]byte
	for i, file := range []*version{v.version(reflog), v.snapshot.version(reflog), v.version(lastMessage)} {
		var err error
		if files[i], err = file.read(ctx, maxGitFile); err != nil {
			return "", err
		}
	}
	subjects := commitSubjects(bytes.TrimPrefix(files[0], files[1]), since)
	if len(subjects) == 0 {
		return "", nil
	}
	earlier, message := subjects[:len(subjects)-1], subjects[len(subjects)-1]
	// The file also holds the message of a commit that was given up.
	if whole := cleanMessage(files[2]); subject(store.Text(whole)) == store.Text(message) {
		message = whole
	}
	if len(earlier) > 0 {
		message += "\n\nEarlier commits:\n- " + strings.Join(earlier, "\n- ")
	}
	return store.Text(message), nil
}

// commitSubjects reads a reflog, whose lines are "OLD NEW WHO SECONDS ZONE", a
// tab, and "ACTION: SUBJECT".
func commitSubjects(reflog []byte, since time.Time) []string {
	var subjects []string
	for line := range strings.Lines(string(reflog)) {
		stamp, note, _ := strings.Cut(line, "\t")
		action, text, _ := strings.Cut(note, ": ")
		fields, text := strings.Fields(stamp), strings.TrimSpace(text)
		if len(fields) < 4 || text == "" || action != "commit" && !strings.HasPrefix(action, "commit (") {
			continue
		}
		if seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64); err != nil || seconds < since.Unix() {
			continue
		}
		if action == "commit (amend)" && len(subjects) > 0 {
			subjects = subjects[:len(subjects)-1]
		}
		subjects = append(subjects, text)
	}
	return subjects
}

// cleanMessage drops what git adds for an editor: comments, and a diff below
// the scissors. A line such as "#12 is fixed" is the author's.
func cleanMessage(file []byte) string {
	var kept strings.Builder
	for line := range strings.Lines(string(file)) {
		comment := strings.TrimSpace(line) == "#" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "#\t")
		if comment && strings.Contains(line, "- >8 -") {
			break
		}
		if !comment {
			kept.WriteString(line)
		}
	}
	return strings.TrimSpace(kept.String())
}
