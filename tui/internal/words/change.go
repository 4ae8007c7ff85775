package words

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentgate/boundary/risk"
	"agentgate/store"
)

// File returns what a file's changed lines would not show: a rename, a mode, a
// link, or why there are no lines. It is empty for an ordinary edit.
func File(f store.File) string {
	var notes []string
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	before, after := f.Before, f.After

	if f.From != "" {
		note("renamed from %s", path(f.From))
	}
	switch {
	case before.IsLink() && after.IsLink() && before != after:
		note("link to %s, was to %s", path(after.Link), path(before.Link))
	case after.IsLink() && before.IsFile():
		note("link to %s, was a file of %s", path(after.Link), Size(before.Size))
	case after.IsLink():
		note("link to %s", path(after.Link))
	case before.IsLink() && after.IsFile():
		note("file of %s, was a link to %s", Size(after.Size), path(before.Link))
	case before.IsLink():
		note("was a link to %s", path(before.Link))
	case f.Form == store.FormBinary:
		note("binary, %s", sizes(f))
	case f.Form == store.FormLarge:
		note("too large to show as text (limits.diff), %s", sizes(f))
	case before.Size == 0 && after.Size == 0:
		note("empty")
	}
	switch {
	case before.IsFile() && after.IsFile() && before.Mode != after.Mode:
		note("mode %04o → %04o", uint32(before.Mode), uint32(after.Mode))
	case !before.IsFile() && after.Mode&0o111 != 0:
		note("executable")
	}
	return strings.Join(notes, "; ")
}

func sizes(f store.File) string {
	switch {
	case !f.After.Exists():
		return Size(f.Before.Size)
	case !f.Before.Exists() || f.Before.Content == f.After.Content:
		return Size(f.After.Size)
	}
	return Size(f.Before.Size) + " → " + Size(f.After.Size)
}

// Totals returns the size of a change, such as "3 files, +12 -4".
func Totals(c *store.Change) string {
	var added, removed int
	for _, f := range c.Files {
		a, r := f.Counts()
		added, removed = added+a, removed+r
	}
	if added+removed == 0 {
		return Count(len(c.Files), "file")
	}
	return fmt.Sprintf("%s, +%d -%d", Count(len(c.Files), "file"), added, removed)
}

// Omission says which changed path is not proposed, and why.
func Omission(o store.Omission) string {
	subject := path(o.Path)
	if o.Count > 1 {
		subject += " (" + Count(o.Count, "path") + ")"
	}
	why := line(store.Text(o.Why))
	switch o.Why {
	case store.OmittedIgnored:
		why = "git ignores it"
	case store.OmittedDenied:
		return "what was denied in " + subject + " is still staged, and not proposed again"
	case store.OmittedPolicy:
		why = "the policy forbids writing it (" + line(o.Rule) + ")"
	case store.OmittedRef:
		why = "the task did not leave it checked out"
	case store.OmittedGit:
		why = "it is a repository's own data"
	case store.OmittedSpecial:
		why = "it is a FIFO, socket or device, or nested too deep"
	}
	return subject + " is not proposed: " + why
}

// Installs names the command that each changed lockfile calls for on the host.
// With a selection, it speaks only of the files in it.
func Installs(c *store.Change, chosen store.Selection) (sentences []string) {
	for _, f := range c.Files {
		command, ok := risk.InstallCommand(string(f.Path))
		if !ok || !f.After.IsFile() || f.After.Content == f.Before.Content {
			continue
		}
		if len(chosen) == 0 || slices.ContainsFunc(chosen, func(p store.Pick) bool { return p.Path == f.Path }) {
			sentences = append(sentences, fmt.Sprintf("%s changes: once it is applied, run `%s` in its folder", path(f.Path), command))
		}
	}
	return sentences
}

// Risk returns a reason to look twice, after the path that it concerns.
func Risk(r store.Risk) string {
	if r.Path == "" {
		return line(r.Message)
	}
	return path(r.Path) + ": " + line(r.Message)
}

// Selection names a part of a change as --only and --hunk would.
func Selection(s store.Selection) string {
	return list(s, 0, func(p store.Pick) string {
		name, separator := path(p.Path), ":"
		for _, n := range p.Hunks {
			name, separator = name+separator+strconv.Itoa(n), ","
		}
		return name
	})
}
