package supervisor

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/belongings"
	"agentgate/boundary/credential"
	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/agent"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// An agentPlan is what a profile adds to a task's own plan.
type agentPlan struct {
	agent.Launch
	// program is the agent's file in the sandbox, and itself the exec rules that start it.
	program string
	itself  []string
	// build holds that program, unless it is the host's or the image's.
	build *cache.Entry
	// command and variables are what the guest starts, and with what.
	command, variables []string
	// home holds the files that the guest writes first, by path.
	home map[string]string
	// belongings are the operator's own set-up, until it is copied, and left what stays behind of it.
	belongings []belongings.Item
	left       []belongings.Left
}

func (s *supervisor) settingsDir(env []string) string {
	return s.home.SettingsDir(func(name string) string { return environ.Get(env, name) })
}

// nameAgent settles which agent a new task is, if any. Its command then starts
// with the agent's name, unless it is another program that is to start the agent.
func (s *supervisor) nameAgent(spec *runner.Spec) {
	if len(spec.Command) > 0 && spec.Agent == "" && slices.Contains(policy.Agents(s.settingsDir(spec.Env)), spec.Command[0]) {
		spec.Agent = spec.Command[0]
	}
	if spec.Agent == "" {
		return
	}
	if len(spec.Command) == 0 || spec.Command[0] != spec.Agent && !isProgram(spec.Command[0], *spec) {
		spec.Command = append(store.Words{spec.Agent}, spec.Command...)
	}
	if len(spec.Command) == 1 && spec.Command[0] == spec.Agent && spec.Detach && spec.Terminal == (store.Size{}) {
		spec.Terminal = store.Size{Columns: 80, Rows: 24} // or it could never be given a prompt
	}
}

func isProgram(word string, spec runner.Spec) bool {
	if strings.Contains(word, "/") && !filepath.IsAbs(word) {
		word = filepath.Join(string(spec.Dir), word)
	}
	_, found := toolchain.LookPath(spec.Env, "", word)
	return found
}

// planAgent shapes a task's own plan by its agent's profile, at each start of it.
// A check, an action or a tool server gets none of this.
func (s *supervisor) planAgent(ctx context.Context, p *plan) error {
	if p.setup.Agent == "" {
		return nil
	}
	profile, err := policy.OpenAgent(s.settingsDir(p.env), p.setup.Agent)
	if err != nil {
		return invalidPolicy(err)
	}
	a := &agentPlan{Launch: agent.Launch{Agent: profile}}
	if err := s.showAgent(ctx, p, a); err != nil {
		return err
	}
	if a.Route, err = agent.KeyOrLogin(profile, p.env, p.policy, s.home.Login(profile.Name)); err != nil {
		return err
	}
	if err := s.gather(p, a); err != nil {
		return err
	}
	needs := policy.Needs{Agent: a.Name, Model: a.Route.Base, Key: a.Route.Credential, Program: a.itself, Helpers: a.Helpers, Runs: a.Runs, Refuse: a.Refuse}
	if p.policy, err = p.policy.WithAgent(needs); err != nil {
		return invalidPolicy(err)
	}
	env, err := p.engine.Env(p.box)
	if err != nil {
		return err
	}
	ownFolder, _, _ := strings.Cut(environ.Get(env, "PATH"), ":")
	a.Values = a.Route.Values()
	maps.Copy(a.Values, map[string]string{
		"agentgate": ownFolder + "/agentgate", "home": p.box.View.Home, "project": p.box.Project, "dir": string(p.setup.Dir),
		"hooks": "http://" + wire.HookAddress, "untold": wire.UntoldFile,
		"rules": agent.Briefing(p.policy),
	})
	a.command = a.Command(a.program, agent.Read(profile, p.setup.Command), p.setup.Terminal != store.Size{})
	a.variables = a.Variables(p.env)
	p.box.Files, a.home = a.Contents()
	p.agent, p.setup.Policy.Summary = a, texts(p.policy.Summary())
	return nil
}

// showAgent finds the agent's program on the host. An image may have its own.
func (s *supervisor) showAgent(ctx context.Context, p *plan, a *agentPlan) error {
	a.program, a.itself = a.Program, []string{execRule(filepath.Base(a.Program))}
	if p.setup.Foreign {
		return s.lendAgent(ctx, p, a)
	}
	path, found := toolchain.LookPath(p.env, p.box.Project, a.Program)
	if !found && p.setup.Image != "" {
		return nil
	} else if !found {
		next := "put its folder on your PATH"
		if a.Install != "" {
			next = "install it with `" + a.Install + "`, or " + next
		}
		return runner.NotStarted.Errorf("%s is not installed: there is no %s on your PATH", a.Title, a.Program).WithHint("%s", next)
	}
	options := toolchain.Options{Env: p.env, Project: p.box.Project, Hide: s.hidden(p.env), Image: p.setup.Image != ""}
	program, shown := p.box.View.Show(options, path)
	if !shown {
		return runner.NotStarted.Errorf("a sandbox cannot be shown %s, which is %s", path, a.Title).WithHint("install it in a folder of its own, outside agentgate's")
	}
	a.program, a.itself = program.Path, append(a.itself, execRule(program.Path), execRule(program.File))
	if program.Interpreter != "" {
		a.itself = append(a.itself, execRule(program.Interpreter, program.Path), execRule(program.Runner, program.Path))
	}
	return nil
}

// execRule returns the rule for a command that starts with these words.
func execRule(words ...string) (rule string) {
	for _, word := range words {
		rule += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
	}
	return rule + "*"
}

// credentials returns the agent's key, if there is an agent and it has one.
func (a *agentPlan) credentials() []credential.Spec {
	if a == nil || a.Route.Credential.From == nil {
		return nil
	}
	return []credential.Spec{a.Route.Credential}
}

// env returns the agent's variables, if there is one.
func (a *agentPlan) env() []string {
	if a == nil {
		return nil
	}
	return a.variables
}

// shape has the guest start the agent, if there is one.
func (a *agentPlan) shape(start *wire.Start) {
	if a == nil {
		return
	}
	start.Command = a.command
	for _, name := range slices.Sorted(maps.Keys(a.home)) {
		start.Files = append(start.Files, wire.File{Path: store.Text(name), Content: store.Text(a.home[name])})
	}
}
