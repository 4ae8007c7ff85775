package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/project"
)

// Ignored returns those of the paths that git ignores, by the snapshot's rules
// and never by a task's. A path need not exist, and one that ends in a slash is
// a folder. Nothing is ignored outside a repository, nor is a tracked file or a
// folder that holds one.
func (s *Snapshot) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	j := ignoreJudge{ctx: ctx, dir: s.Dir, folders: map[string]*ignoreScope{}}
	ignored := map[string]bool{}
	for _, given := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		path, isFolder := strings.CutSuffix(given, "/")
		if !filepath.IsLocal(path) || path == "." {
			continue
		}
		path = filepath.Clean(path)
		parent, _ := split(path)
		scope, err := j.scope(parent)
		if err != nil {
			return nil, err
		}
		if scope.ignored || scope.rules.ignores(path, isFolder) {
			tracked, err := scope.tracks(path)
			if err != nil {
				return nil, err
			}
			if !tracked {
				ignored[given] = true
			}
		}
	}
	return ignored, nil
}

type ignoreJudge struct {
	ctx     context.Context
	dir     string
	folders map[string]*ignoreScope
}

// An ignoreScope is what holds for the entries of one folder.
type ignoreScope struct {
	// exists is set if the snapshot has a folder here, reached through no link.
	exists  bool
	ignored bool
	rules   *ignoreRules
	// tracks is nil outside a repository.
	tracks func(path string) (bool, error)
}

func (j *ignoreJudge) scope(folder string) (*ignoreScope, error) {
	if known := j.folders[folder]; known != nil {
		return known, nil
	}
	scope := ignoreScope{exists: true}
	dir := filepath.Join(j.dir, folder)
	if folder != "" {
		above, _ := split(folder)
		parent, err := j.scope(above)
		if err != nil {
			return nil, err
		}
		scope = *parent
		scope.ignored = scope.ignored || scope.rules.ignores(folder, true)
		scope.exists = scope.exists && isRealFolder(dir)
	}
	if scope.exists && isRealFolder(filepath.Join(dir, gitFolder)) {
		if err := j.enterRepository(&scope, folder); err != nil {
			return nil, err
		}
	}
	if scope.exists && scope.tracks != nil && !scope.ignored {
		scope.rules = scope.rules.extend(folder, readRules(unix.AT_FDCWD, filepath.Join(dir, ignoreFile)))
	}
	j.folders[folder] = &scope
	return &scope, nil
}

// enterRepository lets a repository's own rules take over, unless the outer one
// ignores it whole.
func (j *ignoreJudge) enterRepository(scope *ignoreScope, folder string) error {
	if scope.ignored {
		if isSubmodule, err := scope.tracks(folder); !isSubmodule {
			return err
		}
	}
	r := &repository{Project: project.Project{Root: filepath.Join(j.dir, folder)}, path: folder}
	tracked := sync.OnceValues(func() (pathSet, error) {
		// Git reads a repository of another user's if it is named. This one's
		// configuration is ours.
		env := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		return parseTracked(project.Output(r.Git(j.ctx, env, "--git-dir="+gitFolder, "ls-files", "-z")))
	})
	scope.ignored = false
	scope.rules = (*ignoreRules)(nil).extend(folder, readRules(unix.AT_FDCWD, filepath.Join(r.Root, gitFolder, "info", "exclude")))
	scope.tracks = func(path string) (bool, error) {
		paths, err := tracked()
		return paths.covers(r.relative(path)), err
	}
	return nil
}

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
