// Package lockfile finds the files that say which dependencies a project has.
package lockfile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"agentgate/boundary/policy"
	"agentgate/store"
)

// deepest is how many folders down the usual names are looked for.
const deepest = 3

func usual() []string {
	return []string{
		"*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lockfile", "npm-shrinkwrap.json", "package.json", "pnpm-workspace.yaml",
		"go.mod", "go.sum", "go.work", "go.work.sum", "requirements*.txt", "pyproject.toml", "Pipfile", "setup.py", "setup.cfg",
		"Cargo.toml", "Gemfile", "composer.json", "mix.exs", "pom.xml", "*.gradle", "*.gradle.kts", "*.csproj", "Package.resolved",
	}
}

// A Set is the usual lockfiles and manifests, and more.
type Set struct {
	// More are patterns: of a name, or with a slash of a whole path.
	More []string
}

// Has reports whether a path of the project is that of one.
func (s Set) Has(name string) bool {
	return slices.ContainsFunc(append(usual(), s.More...), func(pattern string) bool {
		whole, _ := path.Match(pattern, name) // the policy has checked it
		last, _ := path.Match(pattern, path.Base(name))
		return whole || last
	})
}

// Sum digests those that a task may read in the project at dir. Hidden and
// generated folders are passed over.
func (s Set) Sum(ctx context.Context, dir string, rules *policy.Policy) (store.Digest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return store.Digest{}, err
	}
	defer root.Close()
	var names []string
	for _, pattern := range s.More {
		found, _ := fs.Glob(root.FS(), pattern) // the policy has checked it
		names = append(names, found...)
	}
	generated := []string{"node_modules", "venv", "target", "vendor", "build", "_build", "dist", "deps", "bundle", "__pypackages__"}
	if err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".": // a snapshot leaves out what cannot be read
		case entry.IsDir() && (entry.Name()[0] == '.' || slices.Contains(generated, entry.Name()) || strings.Count(name, "/") >= deepest):
			return fs.SkipDir
		case !entry.IsDir() && s.Has(name):
			names = append(names, name)
		}
		return ctx.Err()
	}); err != nil {
		return store.Digest{}, err
	}
	slices.Sort(names)
	all := sha256.New()
	for _, name := range slices.Compact(names) {
		if sum := sumFile(root, name); sum != nil && rules.Read(name).Verdict != policy.Deny {
			fmt.Fprintf(all, "%q %x\n", name, sum)
		}
	}
	return store.Digest(all.Sum(nil)), nil
}

// sumFile returns nil for what is no file that can be read.
func sumFile(root *os.Root, name string) []byte {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a FIFO would wait for a writer
	if err != nil {
		return nil
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
