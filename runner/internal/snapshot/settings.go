package snapshot

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentgate/boundary/environ"
	"agentgate/runner/internal/project"
)

// Settings are what a snapshot takes from the operator's git configuration.
type settings struct {
	config       []byte
	excludesFile string
	reftable     bool
	// problem is why the configuration could not be read. The rest is then git's defaults.
	problem error
}

// settings asks git, which alone knows how includes and scopes combine.
func (s *scanner) settings(p project.Project) settings {
	relevant := slices.DeleteFunc(slices.Clone(s.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !strings.HasPrefix(name, "GIT_CONFIG") && !slices.Contains([]string{"HOME", "XDG_CONFIG_HOME", "PATH", "USER"}, name)
	})
	result, err := s.recall.settings.get(p.Root, p.GitDir+strings.Join(relevant, "\x00"), func() (settings, []string, error) {
		listing, err := s.git(p, "config", "--list", "--show-origin", "--null")
		entries := parseConfig(string(listing))
		return settingsFrom(entries, p, s.Env), configFiles(entries, p, s.Env), err
	})
	if !errors.Is(err, project.ErrNoGit) {
		result.problem = err
	}
	return result
}

func settingsFrom(entries []configEntry, p project.Project, env []string) settings {
	result := settings{
		config:       generateConfig(entries, cmp.Or(environ.Get(env, "USER"), "agentgate")),
		excludesFile: filepath.Join(userGitFolder(env), "ignore"),
	}
	for _, e := range entries {
		switch e.key {
		case "core.excludesfile":
			result.excludesFile = expandPath(e.value, p.Root, env)
		case "extensions.refstorage":
			result.reftable = e.value == "reftable"
		}
	}
	return result
}

// excludes joins the operator's global rules and the repository's own, which outrank them.
func (s settings) excludes(commonDir string) (text []byte) {
	for _, path := range []string{s.excludesFile, filepath.Join(commonDir, "info", "exclude")} {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			text = append(append(text, trimBOM(readRules(unix.AT_FDCWD, resolved))...), '\n')
		}
	}
	return text
}

// configFiles lists the files whose change, or arrival, could change the entries.
func configFiles(entries []configEntry, p project.Project, env []string) []string {
	files := []string{
		cmp.Or(environ.Get(env, "GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		cmp.Or(environ.Get(env, "GIT_CONFIG_GLOBAL"), expandPath("~/.gitconfig", "", env)),
		filepath.Join(userGitFolder(env), "config"),
		filepath.Join(p.CommonDir, "config"),
		filepath.Join(p.GitDir, "config.worktree"),
	}
	for _, e := range entries {
		if e.file != "" {
			files = append(files, expandPath(e.file, p.Root, env))
		}
		if strings.HasPrefix(e.key, "include") {
			files = append(files, expandPath(e.value, filepath.Dir(e.file), env))
		}
		if strings.HasPrefix(e.key, "includeif.onbranch:") {
			files = append(files, filepath.Join(p.GitDir, "HEAD"))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func userGitFolder(env []string) string {
	return filepath.Join(cmp.Or(environ.Get(env, "XDG_CONFIG_HOME"), expandPath("~/.config", "", env)), "git")
}

func expandPath(path, base string, env []string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join("/", environ.Get(env, "HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
