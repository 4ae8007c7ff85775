// Package project finds the folder that a task works on, and says where its git
// repository stands.
//
// A project is the enclosing git work tree, or else the folder itself. Finding
// one and reading its branch only reads files, so both are quick and neither
// needs git. [Project.Git] is the one way to run the host's git.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/hostfile"
	"agentgate/runner"
)

// A Project is a folder, and the repository whose work tree it is, if any. All
// its paths are absolute and pass through no link.
type Project struct {
	Root string
	// GitDir holds HEAD and the index. It is empty outside git.
	GitDir string
	// CommonDir holds objects, refs and the configuration. It differs from
	// GitDir only in a linked worktree.
	CommonDir string
}

// Find returns the project that dir lies in, given the operator's environment.
// It refuses the home folder and any folder that contains it.
func Find(dir string, env []string) (Project, error) {
	start, err := realFolder(dir)
	if err != nil {
		return Project{}, runner.Invalid.Errorf("%s cannot be the project: %v", dir, err).
			WithHint("name a folder with -C")
	}
	home := environ.Get(env, "HOME")
	if resolved, err := realFolder(home); err == nil && home != "" {
		home = resolved
	}
	tooWide := func(folder string) bool { return folder == "/" || hostfile.Within(home, folder) }
	if tooWide(start) {
		what := "contains your home folder"
		switch start {
		case "/":
			what = "is the whole machine"
		case home:
			what = "is your home folder"
		}
		return Project{}, runner.Invalid.Errorf("%s cannot be the project: it %s, and a task could read all of it", start, what).
			WithHint("change to a project's folder, or name one with -C")
	}
	for folder := start; !tooWide(folder); folder = filepath.Dir(folder) {
		if p := At(folder); p.IsGit() {
			return p, nil
		}
	}
	return Project{Root: start}, nil
}

// At returns the project whose root is known, looking no higher.
func At(root string) Project {
	gitDir := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
		gitDir = from(root, target)
	}
	gitDir, err := realFolder(gitDir)
	if err != nil || !exists(gitDir, "HEAD") {
		return Project{Root: root}
	}
	commonDir := gitDir
	if target := readLine(filepath.Join(gitDir, "commondir")); target != "" {
		commonDir, err = realFolder(from(gitDir, target))
	}
	if err != nil || !exists(commonDir, "objects") {
		return Project{Root: root}
	}
	return Project{Root: root, GitDir: gitDir, CommonDir: commonDir}
}

// IsGit reports whether the project is a git work tree.
func (p Project) IsGit() bool { return p.GitDir != "" }

func realFolder(dir string) (string, error) {
	info, err := os.Stat(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	}
	if !info.IsDir() {
		return "", errors.New("it is not a folder")
	}
	if !filepath.IsAbs(dir) {
		if dir, err = filepath.Abs(dir); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(dir)
}

// from does not clean its result, since ".." after a link is not lexical.
func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return folder + "/" + path
}

func exists(folder, name string) bool {
	_, err := os.Lstat(filepath.Join(folder, name))
	return err == nil
}

// readLine returns the text of one of git's one-line files, or nothing.
func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n")
}
