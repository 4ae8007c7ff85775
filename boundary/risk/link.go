package risk

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// linkMessage says why a link at name is a risk, or returns "".
func linkMessage(name, target string) string {
	if target == "" {
		return ""
	}
	resolved := path.Join(path.Dir(name), target)
	switch {
	case path.IsAbs(target):
		return "It links to an absolute path, so whatever follows it can read or write outside the project."
	case !filepath.IsLocal(resolved):
		return "It links to a place outside the project, which whatever follows it will read or write."
	case slices.Contains(strings.Split(folded(resolved), "/"), ".git"):
		return "It links into git's own folder, where a write can add a hook."
	case climbsBack(target):
		return `It has ".." after a name that may be a link itself, so it may lead outside the project.`
	}
	return ""
}

func climbsBack(target string) bool {
	descended := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && descended {
			return true
		}
		descended = descended || part != ".." && part != "." && part != ""
	}
	return false
}
