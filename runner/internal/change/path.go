package change

import (
	"io/fs"
	"iter"
	"strings"

	"agentgate/store"
)

const (
	// maxPath and maxName are the kernel's limits on a path and on a name in it.
	maxPath = 4095
	maxName = 255
	// maxDepth bounds the work that is done for each folder above a path.
	maxDepth = 256
)

// validPath reports whether p is the one spelling of a path inside the project.
// It need not be UTF-8, so [fs.ValidPath] is too strict.
func validPath(p store.Text) bool {
	for name := range strings.SplitSeq(string(p), "/") {
		if name == "" || name == "." || name == ".." || len(name) > maxName {
			return false
		}
	}
	return len(p) <= maxPath && !strings.Contains(string(p), "\x00")
}

// asFolder returns the key of the folder at p.
func asFolder(p store.Text) store.Text { return p + "/" }

// bare returns the path that a file's or a folder's key stands for.
func bare(key store.Text) store.Text { return store.Text(strings.TrimSuffix(string(key), "/")) }

func isFolder(key store.Text) bool { return key != bare(key) }

// folderEntry stands in a base for a folder that exists.
func folderEntry() store.Entry { return store.Entry{Mode: fs.ModePerm} }

// parent returns the folder that holds key, which is "" for the project.
func parent(key store.Text) store.Text {
	return key[:max(0, strings.LastIndexByte(string(bare(key)), '/'))]
}

func join(folder store.Text, name string) store.Text {
	if folder == "" {
		return store.Text(name)
	}
	return asFolder(folder) + store.Text(name)
}

// ancestors yields the folders above key, outermost first.
func ancestors(key store.Text) iter.Seq[store.Text] {
	return func(yield func(store.Text) bool) {
		for i := range len(bare(key)) {
			if key[i] == '/' && !yield(key[:i]) {
				return
			}
		}
	}
}

// A pathSet holds paths, without a slash at their end.
type pathSet map[store.Text]bool

func (s pathSet) addAncestors(key store.Text) {
	for folder := range ancestors(key) {
		s[folder] = true
	}
}

// covers reports whether s holds key or a folder above it.
func (s pathSet) covers(key store.Text) bool {
	for folder := range ancestors(key) {
		if s[folder] {
			return true
		}
	}
	return s[bare(key)] || s["."]
}

// inOwnGit reports whether key is in the project's own repository.
func inOwnGit(key store.Text) bool { return key == ".git" || strings.HasPrefix(string(key), ".git/") }

// gitFolder returns key up to its first .git, or "" if it has none. Any case
// counts, since the project's disk may fold it.
func gitFolder(key store.Text) store.Text {
	end := 0
	for name := range strings.SplitAfterSeq(string(key), "/") {
		if end += len(name); strings.EqualFold(strings.TrimSuffix(name, "/"), ".git") {
			return key[:end]
		}
	}
	return ""
}
