// Package land puts an approved change into the operator's project, and takes
// it out again, without ever losing the operator's own work.
//
// Deciding and doing are kept apart, so that the journal can stand between them:
//
//   - [Normalize] and [Chosen] cut a change down to what was selected.
//   - [Tree.Plan], [Tree.PlanUndo] and [Tree.PlanCommit] merge it with the
//     project as it is now. The result is a [store.Landing], which says exactly
//     what each path holds and what it will hold. Both contents are stored.
//   - [Tree.Apply] carries out a landing, whole or not at all.
//   - [Tree.Recover] does the same for an Apply that was killed.
//
// No path is followed through a link, and none under .git is touched. The
// caller makes one call at a time for a project; the operator's editor and git
// may write at any moment.
package land

import (
	"cmp"
	"io/fs"

	"agentgate/store"
)

// A Tree is a project's work tree.
type Tree struct {
	Root     string
	Contents store.Contents
	// Umask is the operator's, which new files and folders follow.
	Umask fs.FileMode
	// DiffLimit is the size of the largest file that is merged by line. Zero
	// means 16 MiB.
	DiffLimit int64
	// Env is the operator's environment, in which git moves a ref. Nil means
	// this process's.
	Env []string

	// plainRenames does without the renames that not every file system has.
	plainRenames bool
}

func (t Tree) mergeLimit() int64 { return cmp.Or(t.DiffLimit, 16<<20) }
