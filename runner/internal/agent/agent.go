// Package agent works out, from a profile and the operator's environment, what
// a coding agent is started with: its arguments, variables and files, and its way
// to a model. It starts nothing and reads no secret.
package agent

import (
	"maps"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
)

// A Launch is one start of an agent.
type Launch struct {
	*policy.Agent
	Route Route
	// Values fill the profile's templates.
	Values map[string]string
}

// A Request is what the operator asked of an agent. At most one field is set.
type Request struct {
	Prompt string
	// Args are the agent's own flags or commands.
	Args []string
	// Other is a command that is not the agent, and may start it.
	Other []string
}

// Read tells what a task's command asks of an agent. The command starts with
// the agent's name, or is some other.
func Read(a *policy.Agent, command []string) Request {
	if len(command) == 0 {
		return Request{}
	} else if command[0] != a.Name {
		return Request{Other: command}
	}
	words := command[1:]
	isFlag := func(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != ' ' }
	if slices.ContainsFunc(words, isFlag) || len(words) > 0 && slices.Contains(a.Args.Commands, words[0]) {
		return Request{Args: words}
	}
	return Request{Prompt: strings.Join(words, " ")}
}

// Command returns the words that start the agent, whose file is program.
func (l Launch) Command(program string, r Request, terminal bool) []string {
	if r.Other != nil {
		return r.Other
	}
	command := append([]string{program}, l.Words(l.Args.Always, r.Prompt)...)
	switch {
	case r.Args != nil:
		return append(command, r.Args...)
	case terminal:
		return append(command, l.Words(l.Args.Terminal, r.Prompt)...)
	}
	return append(command, l.Words(l.Args.Piped, r.Prompt)...)
}

// Words fills in arguments. With no prompt, those that would hold it are left out.
func (l Launch) Words(templates []policy.Template, prompt string) (words []string) {
	values := map[string]string{"prompt": prompt}
	if strings.HasPrefix(prompt, "-") {
		values["prompt"] = " " + prompt // or it would be read as a flag
	}
	maps.Copy(values, l.Values)
	for _, t := range templates {
		if prompt != "" || !t.Uses("prompt") {
			words = append(words, t.Expand(values))
		}
	}
	return words
}

// Variables returns the agent's, as NAME=value. The last of a name wins.
func (l Launch) Variables(operator []string) (env []string) {
	for _, templates := range []map[string]policy.Template{l.Env, l.Route.Env} {
		for _, name := range slices.Sorted(maps.Keys(templates)) {
			env = append(env, name+"="+templates[name].Expand(l.Values))
		}
	}
	for _, name := range l.Pass {
		if value := environ.Get(operator, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Contents returns the agent's files by their paths in the sandbox: those that
// are read-only, and those in the home folder.
func (l Launch) Contents() (fixed, own map[string]string) {
	fixed, own = map[string]string{}, map[string]string{}
	for name, t := range l.Files {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			own[path.Join(l.Values["home"], rest)] = t.Expand(l.Values)
		} else {
			fixed[name] = t.Expand(l.Values)
		}
	}
	return fixed, own
}
