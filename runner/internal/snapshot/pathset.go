package snapshot

import (
	"errors"
	"slices"
	"strings"

	"agentgate/runner/internal/project"
)

// A pathSet is paths in order.
type pathSet []string

// parseTracked takes the result of `git ls-files -z`. Without git, nothing is
// known to be tracked.
func parseTracked(listing []byte, err error) (pathSet, error) {
	if errors.Is(err, project.ErrNoGit) {
		return nil, nil
	}
	if err != nil || len(listing) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(listing), "\x00"), "\x00"), nil
}

// below returns the paths within a folder.
func (s pathSet) below(folder string) pathSet {
	if folder == "" {
		return s
	}
	first, _ := slices.BinarySearch(s, folder+"/")
	end, _ := slices.BinarySearch(s, folder+"0") // '0' follows '/'
	return s[first:end]
}

// covers reports whether the set has path, or anything below it.
func (s pathSet) covers(path string) bool {
	_, found := slices.BinarySearch(s, path)
	return found || len(s.below(path)) > 0
}
