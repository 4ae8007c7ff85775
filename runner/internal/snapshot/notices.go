package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"agentgate/runner"
	"agentgate/store"
)

// An omission is why a path of the project is not in its snapshot.
type omission int

const (
	forbidden  omission = iota // by policy, or as agentgate's own
	unreadable                 // for the operator
	oversize                   // an ignored folder past its limit
	strayGit                   // a .git that leads to somebody else's repository
	foreign                    // dependencies that were built for this machine
)

func omissionNotices(omitted map[string]omission, ignoredLimit int64) (notices []store.Text) {
	paths := map[omission][]string{}
	for _, path := range slices.Sorted(maps.Keys(omitted)) {
		paths[omitted[path]] = append(paths[omitted[path]], path)
	}
	add := func(why omission, reason string) {
		if len(paths[why]) > 0 {
			notices = append(notices, store.Text("the snapshot leaves out "+listText(paths[why])+": "+reason))
		}
	}
	add(oversize, fmt.Sprintf("ignored by git and larger than %s (limits.ignored_folder)", sizeText(ignoredLimit)))
	add(unreadable, "you have no permission to read there")
	add(foreign, "built for this machine, and not for the image; `setup` in agentgate.yaml installs dependencies there")
	add(strayGit, "it leads to a repository outside the project")
	return notices
}

func trackedNotice(paths []string) store.Text {
	return store.Text("the policy hides " + listText(paths) + ", which git tracks: the task can still read what was committed or staged")
}

func disturbedNotice(paths []string) store.Text {
	slices.Sort(paths)
	return store.Text(listText(paths) + " kept changing while the snapshot was taken, and may be missing or incomplete in it")
}

func tooLarge(root string, limit int64) error {
	return runner.Invalid.Errorf("%s holds more than %s, the limit for a snapshot", root, sizeText(limit)).
		WithHint("raise limits.snapshot in the policy, or leave large folders out with files.never")
}

// listText names the first few paths.
func listText(paths []string) string {
	const shown = 3
	if len(paths) <= shown+1 {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
}

func sizeText(bytes int64) string { return units.BytesSize(float64(bytes)) }
