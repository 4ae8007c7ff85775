package anomaly

import (
	"fmt"
	"slices"

	"agentgate/boundary/risk"
)

// Deleted observes all the paths that are now gone of a project that has so
// many files. Those that were in an alert or were excused count no more.
func (d *Detector) Deleted(paths []string, files int) {
	// In a tiny project a review flags fewer, but they are not worth an alarm.
	const fewest = 10
	fresh := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return d.deletions.excused[path] })
	if len(fresh) >= fewest && len(risk.OfDeletions(len(fresh), files)) > 0 {
		slices.Sort(fresh)
		d.deletions.found, d.deletions.files = fresh, max(files, len(fresh))
	}
}

// Excuse observes deletions that the operator has been shown already.
func (d *Detector) Excuse(paths []string) { d.deletions.excuse(paths) }

// Approved observes that the operator took a change that deletes so many files.
// Only that makes deleting usual.
func (d *Detector) Approved(deleted int) {
	d.deletions.approved = max(d.deletions.approved, int64(deleted))
}

type deletions struct {
	found    []string
	files    int
	excused  map[string]bool
	approved int64
}

func (d *deletions) excuse(paths []string) {
	if d.excused == nil {
		d.excused = map[string]bool{}
	}
	for _, path := range paths {
		d.excused[path] = true
	}
}

func (d *deletions) suspects() bool { return len(d.found) > 0 }

func (d *deletions) judge(u Usual) (string, []string) {
	found := d.found
	if d.found = nil; !u.deleted.exceededBy(int64(len(found))) {
		return "", nil
	}
	d.excuse(found)
	return fmt.Sprintf("it deleted %d of the project's %d files in its stage", len(found), d.files), some(found, len(found))
}
