package store

import "io/fs"

// A Change is a set of edits to a project's files. Paths in it are relative to
// the project and use slashes.
type Change struct {
	// Files are in order of path.
	Files []File `json:"files"`
	// Origin is where the project stood when the task last saw it.
	Origin Origin `json:"origin,omitzero"`
	// NewFolders are empty folders that the task made. They are made when the
	// whole change is approved.
	NewFolders []Text `json:"new_folders,omitempty"`
	// GoneFolders are folders that the task removed. Each is removed if the
	// approved part leaves it empty.
	GoneFolders []Text `json:"gone_folders,omitempty"`
	// Omitted names what the task changed that is not proposed.
	Omitted []Omission `json:"omitted,omitempty"`
}

// A File is one path's part in a change.
type File struct {
	Path   Text   `json:"path"`
	Status Status `json:"status"`
	// From is a renamed file's old path, which Before then describes.
	From   Text  `json:"from,omitempty"`
	Before Entry `json:"before,omitzero"`
	After  Entry `json:"after,omitzero"`
	// Staged is what the stage held, if that differs from After because it
	// still holds parts that were denied earlier.
	Staged *Entry `json:"staged,omitempty"`
	Form   Form   `json:"form"`
	// Hunks turn Before into After when Form is FormText.
	Hunks []Hunk `json:"hunks,omitempty"`
}

// A Status says what a change does to a path. A new mode is a modification.
type Status string

// The statuses of a file.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
)

// A Form says how a file's difference can be shown and chosen from.
type Form string

// The forms of a file. Only text has hunks; the rest are taken whole.
const (
	FormText   Form = "text"
	FormBinary Form = "binary"
	FormLarge  Form = "large" // past the limit for a text diff
	FormLink   Form = "link"  // either side is a symbolic link
)

// An Entry is what stands at a path: a regular file, a symbolic link or, as
// the zero value, nothing. Entries are comparable.
type Entry struct {
	// Content names a regular file's bytes.
	Content Digest `json:"content,omitzero"`
	Size    int64  `json:"size,omitempty"`
	// Mode holds a regular file's nine permission bits.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Link is a symbolic link's target.
	Link Text `json:"link,omitempty"`
}

// Exists reports whether anything stands at the path.
func (e Entry) Exists() bool { return e != Entry{} }

// IsFile reports whether e is a regular file.
func (e Entry) IsFile() bool { return !e.Content.IsZero() }

// IsLink reports whether e is a symbolic link.
func (e Entry) IsLink() bool { return e.Link != "" }

// A Hunk is a run of edits that lie close enough to be shown, and chosen,
// together. People count a file's hunks from 1.
type Hunk []Edit

// An Edit replaces lines [Old, OldEnd) of a file with lines [New, NewEnd) of
// its new version. Lines count from 0 and end after a line feed.
type Edit struct {
	Old    int `json:"old"`
	OldEnd int `json:"old_end"`
	New    int `json:"new"`
	NewEnd int `json:"new_end"`
}

// Counts returns how many lines the file's hunks add and remove.
func (f File) Counts() (added, removed int) {
	for _, hunk := range f.Hunks {
		for _, edit := range hunk {
			added += edit.NewEnd - edit.New
			removed += edit.OldEnd - edit.Old
		}
	}
	return added, removed
}

// An Omission is a changed path that is named and not proposed.
type Omission struct {
	// Path ends in a slash when it stands for everything changed below it.
	Path Text    `json:"path"`
	Why  Omitted `json:"why"`
	// Rule is the rule that forbids the write, for OmittedPolicy.
	Rule Text `json:"rule,omitempty"`
	// Count is how many changed paths this omission stands for.
	Count int `json:"count"`
}

// Omitted is the reason for an omission.
type Omitted string

// The reasons for an omission.
const (
	OmittedIgnored Omitted = "ignored" // git ignores it; the operator may take it
	OmittedDenied  Omitted = "denied"  // an agent's work that was denied and not edited since; the operator may take it
	OmittedPolicy  Omitted = "policy"  // outside files.write, or in files.never
	OmittedGit     Omitted = "git"     // inside a nested repository's .git
	OmittedRef     Omitted = "ref"     // a branch that is not checked out, or the stash; Path is the ref
	OmittedSpecial Omitted = "special" // a FIFO, socket or device, or a folder nested too deep
)

// A Selection is a part of a change, in the order of its files. An empty one
// is the whole change.
type Selection []Pick

// A Pick selects a file, or some of its hunks.
type Pick struct {
	Path Text `json:"path"`
	// Hunks count from 1 and ascend. None means the whole file.
	Hunks []int `json:"hunks,omitempty"`
}

// A Landing is a change or an undo worked out against the project as it is. It
// is recorded first, so that a crash can be rolled forward or back.
type Landing struct {
	// Steps write the work tree. A commit to a new branch has none.
	Steps       []Step   `json:"steps,omitempty"`
	NewFolders  []Folder `json:"new_folders,omitempty"`
	GoneFolders []Folder `json:"gone_folders,omitempty"`
	Commit      *Commit  `json:"commit,omitempty"`
}

// A Folder is one that a landing makes or removes.
type Folder struct {
	Path Text        `json:"path"`
	Mode fs.FileMode `json:"mode"`
}

// A Step replaces what stands at a path.
type Step struct {
	Path Text  `json:"path"`
	From Entry `json:"from,omitzero"`
	To   Entry `json:"to,omitzero"`
	// Source is the path that To was renamed from, so that an undo can carry
	// later edits back.
	Source Text `json:"source,omitempty"`
	// Merged is set when To keeps edits that were made beside the task's.
	Merged bool `json:"merged,omitempty"`
}

// A Commit moves a git ref to a commit that holds the approved change.
type Commit struct {
	// Ref is a full name, such as refs/heads/fix, or HEAD when detached.
	Ref Text `json:"ref"`
	// Old is empty when the ref is created.
	Old string `json:"old,omitempty"`
	New string `json:"new"`
}
