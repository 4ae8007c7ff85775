package start

import (
	"os"
	"path/filepath"
	"strings"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
)

// specOf reads the form's boxes.
func specOf(command, folder, name, policy string, env []string) (runner.Spec, error) {
	spec := runner.Spec{Command: wordsOf(command), Name: strings.TrimSpace(name), Env: env}
	if len(spec.Command) == 0 {
		return spec, runner.Invalid.Errorf("there is no command").WithHint("type one, such as `make test`")
	}
	home := screen.Getenv(env)("HOME")
	dir, err := filepath.Abs(expand(folder, home))
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return spec, runner.Invalid.Errorf("%s is not a folder", folder).WithHint("name the project's folder")
	}
	// A preset's name has neither a slash nor a dot.
	if policy = expand(policy, home); strings.ContainsAny(policy, "/.") && !filepath.IsAbs(policy) {
		policy = filepath.Join(dir, policy)
	}
	spec.Dir, spec.Policy = store.Text(dir), store.Text(policy)
	return spec, nil
}

// wordsOf splits a plain command, and leaves any other to the sandbox's shell.
func wordsOf(command string) store.Words {
	words := strings.Fields(command)
	if strings.ContainsAny(command, "|&;<>()$`\\\"'*?[]{}#~!") || len(words) > 0 && strings.Contains(words[0], "=") {
		return store.Words{"sh", "-c", strings.TrimSpace(command)}
	}
	return words
}

func expand(path, home string) string {
	if path = strings.TrimSpace(path); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
