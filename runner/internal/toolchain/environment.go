package toolchain

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

// locationVariables name installations. Each is passed on if the task sees its folder.
func locationVariables() []string {
	return []string{"GOROOT", "JAVA_HOME", "MAVEN_HOME", "GRADLE_HOME", "DOTNET_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "HOMEBREW_PREFIX", "ASDF_DIR"}
}

// isPreference reports the variables that say how to talk to the operator.
func isPreference(name string) bool {
	return slices.Contains([]string{
		"USER", "TZ", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LANGUAGE",
		// By name, because people pass other things through ssh under this prefix.
		"LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION", "LC_MEASUREMENT", "LC_MESSAGES",
		"LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER", "LC_TELEPHONE", "LC_TIME",
	}, name)
}

// picksVersion reports the variables by which a shell chooses among toolchains.
func picksVersion(name string) bool {
	return slices.Contains([]string{"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "GOENV_VERSION", "RUSTUP_TOOLCHAIN", "CONDA_DEFAULT_ENV"}, name) ||
		strings.HasPrefix(name, "ASDF_") && strings.HasSuffix(name, "_VERSION")
}

func (f *finder) environment() (env []string) {
	vars := maps.Clone(f.vars)
	vars["HOME"] = f.home
	for _, entry := range f.Env {
		name, value, _ := strings.Cut(entry, "=")
		isSeen := func() bool { return f.visible(filepath.Clean(value)) || hostfile.Within(value, f.Project) }
		if isPreference(name) || !f.Image && (picksVersion(name) || slices.Contains(locationVariables(), name) && isSeen()) {
			vars[name] = value
		}
	}
	if !f.Image {
		vars["PATH"] = cmp.Or(f.getenv("PATH"), "/usr/local/bin:/usr/bin:/bin")
	}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		env = append(env, name+"="+vars[name])
	}
	return env
}
