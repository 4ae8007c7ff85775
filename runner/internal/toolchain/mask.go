package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

// guard notes where the installation at prefix may keep credentials.
func (f *finder) guard(prefix string) {
	if !f.first("guard", prefix) {
		return
	}
	entries, _ := os.ReadDir(prefix)
	for _, entry := range entries {
		for _, name := range credentialFiles(entry.Name()) {
			f.secrets = append(f.secrets, filepath.Join(prefix, name))
		}
	}
}

// credentialFiles returns the files that may hold credentials, at or below one
// entry of an installation.
func credentialFiles(entry string) []string {
	switch entry {
	case "credentials", "credentials.toml", "credentials.json", ".git-credentials", ".netrc", ".env",
		".npmrc", "npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", "pip.conf", "uv.toml",
		".condarc", "condarc", ".condarc.d", "condarc.d", ".mambarc", "gradle.properties", "auth.json":
		return []string{entry}
	case "etc":
		return []string{"etc/npmrc", "etc/pip.conf", "etc/gitconfig", "etc/homebrew/brew.env"}
	case "conda-meta":
		return []string{"conda-meta/state", "conda-meta/history", "pkgs/urls.txt", "pkgs/urls"}
	}
	return nil
}

// guardEach guards the installations that a manager keeps side by side.
func (f *finder) guardEach(pattern string) {
	folder, deeper, _ := strings.Cut(pattern, "/*")
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); deeper != "" {
			f.guardEach(path + deeper)
		} else {
			f.guard(path)
		}
	}
}

// masks finds each secret, and each hidden folder, wherever a mount shows it.
func (f *finder) masks(mounts []Mount) (files, folders []string) {
	for _, path := range slices.Concat(f.secrets, f.hidden) {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		path = realOrSame(path)
		for _, m := range mounts {
			target := m.Target + strings.TrimPrefix(path, m.Source)
			switch {
			case !hostfile.Within(path, m.Source), hostfile.Within(target, f.Project):
			case info.IsDir():
				folders = append(folders, target)
			default:
				files = append(files, target)
			}
		}
	}
	slices.Sort(files)
	slices.Sort(folders)
	// Within a masked folder there is nothing to mount on.
	outer := slices.Clone(folders)
	masked := func(path string) bool {
		return slices.ContainsFunc(outer, func(folder string) bool { return path != folder && hostfile.Within(path, folder) })
	}
	return slices.DeleteFunc(slices.Compact(files), masked), slices.DeleteFunc(slices.Compact(folders), masked)
}
