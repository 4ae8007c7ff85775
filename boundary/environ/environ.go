// Package environ reads an environment that was handed over as a list. Each
// caller brings its own, so the process's is seldom the one that counts.
package environ

import (
	"iter"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Get returns a variable of env, or "". As in [os/exec], the last value wins.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// Programs yields each program of that name on env's PATH, in order. It passes
// over relative entries, which would find a project's files.
func Programs(env []string, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, folder := range filepath.SplitList(Get(env, "PATH")) {
			if !filepath.IsAbs(folder) {
				continue
			}
			if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil && !yield(program) {
				return
			}
		}
	}
}

// LookPath returns the first of [Programs].
func LookPath(env []string, name string) (program string, found bool) {
	for program := range Programs(env, name) {
		return program, true
	}
	return "", false
}
