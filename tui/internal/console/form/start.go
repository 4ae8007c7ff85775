package form

import (
	"os"
	"path/filepath"
	"strings"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/safe"
)

// Start returns the form that starts a task.
func Start(s screen.Shared, open screen.Start) *Model {
	m := &Model{
		s: s, title: "Start a task", verb: "start", doing: "starting the task",
		about: "It runs in a sandbox, on a snapshot of the project, and goes on when you leave the console.",
	}
	command, folder := m.text("Command", "as in a shell, or an agent and its prompt"), m.text("Folder", "the project to work on")
	name, policy := m.text("Name", "optional"), m.text("Policy", "the project's own")
	piped := m.choice("Terminal", "[x] so that you can type", "[ ] it gets no input")

	dir := string(open.Dir)
	if dir == "" || safe.Line(dir) != dir {
		dir, _ = os.Getwd() // without one, the box is left empty
	}
	folder.SetValue(dir)

	m.submit = func() (action, error) {
		spec, err := specOf(command.Value(), folder.Value(), name.Value(), policy.Value(), s.Env)
		if *piped == 0 {
			spec.Terminal = store.Size{Columns: max(open.Terminal.Width, 40), Rows: max(open.Terminal.Height, 10)}
		}
		return func() (store.TaskID, string, error) {
			task, notices, err := screen.Launch(s.Ctx, s.Client, spec, func(text store.Text) { m.progress.Store(&text) })
			return task.ID, screen.Dotted(append([]string{"started " + task.Label()}, notices...)...), err
		}, err
	}
	return m
}

// specOf reads the form's boxes.
func specOf(command, folder, name, policy string, env []string) (runner.Spec, error) {
	spec := runner.Spec{Command: wordsOf(command), Name: strings.TrimSpace(name), Env: env}
	if words, ok := agentWords(command, env); ok {
		spec.Command = words
	}
	if len(spec.Command) == 0 {
		return spec, runner.Invalid.Errorf("there is no command").WithHint("type one, such as `make test` or `claude`")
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
