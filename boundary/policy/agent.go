package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"agentgate/boundary/credential"
	"agentgate/policies"
)

// An Agent is the profile of a coding agent: how to start it, and what it needs
// in a sandbox. Profiles are the binary's or the operator's, and never a project's.
type Agent struct {
	// Name is what --agent takes, and Title what its makers call it.
	Name, Title string
	// Program is looked for on the operator's PATH. Install is how to get it.
	Program, Install string
	Args             AgentArgs
	// Models are the ways to a model API, of which the first that has a key is taken.
	Models []Model
	// Pass names the operator's variables that come along as they are.
	Pass []string
	Env  map[string]Template
	// Files are made in the sandbox. One below ~/ is the task's to change, and any other is read-only.
	Files map[string]Template
	Bring Bring
	// Helpers are exec rules for what the agent's process starts of its own accord,
	// and Runs for what its scripts start in their turn.
	Helpers, Runs []string
	Login         Login
	// Refuse are network rules for what it fetches unasked, and works without.
	Refuse []string
	// Conversation is zero for an agent that cannot be continued.
	Conversation Conversation
}

// AgentArgs are the words that follow an agent's program.
type AgentArgs struct {
	// Always come first. Terminal or Piped follow, unless the operator gave the
	// agent's own flags or one of its Commands.
	Always, Terminal, Piped []Template
	Commands                []string
}

// A Model is one way for an agent to reach a model API.
type Model struct {
	// Key is the operator's variable that holds the key, which goes in Header as Value.
	Key, Header string
	Value       credential.Template
	// URL is the API's base, unless the operator's variable URLFrom is set.
	URL, URLFrom string
	// Env adds to the profile's.
	Env map[string]Template
}

// agentsFolder is in the operator's settings.
const agentsFolder = "agents"

// Agents returns the names of the built-in profiles and of the operator's own, sorted.
func Agents(settingsDir string) []string {
	names := policies.Agents()
	entries, _ := os.ReadDir(filepath.Join(settingsDir, agentsFolder)) // most operators have none
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && name != "" && name[0] != '.' {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// OpenAgent reads a profile. One of the operator's own takes the place of the
// built-in one of its name. An error is an [*Error].
func OpenAgent(settingsDir, name string) (*Agent, error) {
	dir := folder{path: filepath.Join(settingsDir, agentsFolder)}
	if names := Agents(settingsDir); !slices.Contains(names, name) {
		hint := fmt.Sprintf("%s, or describe it in %s", choices(name, names), filepath.Join(dir.path, "NAME.yaml"))
		return nil, &Error{Message: fmt.Sprintf("there is no agent %q", name), Hint: hint}
	}
	text, err := dir.text(name + ".yaml")
	s := Source{Name: filepath.Join(dir.path, name+".yaml"), Text: text}
	if builtIn, ok := policies.Agent(name); ok && errors.Is(err, fs.ErrNotExist) {
		s = Source{Name: name + ".yaml", Text: []byte(builtIn)}
	} else if err != nil {
		return nil, err
	}
	return decodeAgent(name, s)
}

func decodeAgent(name string, s Source) (*Agent, error) {
	root, err := s.tree()
	if err != nil {
		return nil, err
	}
	d, a := &decoder{source: s}, &Agent{Name: name, Title: name, Program: name}
	d.fields(value{root, ""}, fields{
		"title":   func(v value) { a.Title = d.text(v) },
		"program": func(v value) { a.Program = d.program(v) },
		"install": func(v value) { a.Install = d.text(v) },
		"args":    func(v value) { a.Args = d.agentArgs(v) },
		"models":  func(v value) { d.items(v, func(v value) { a.Models = append(a.Models, d.model(v)) }) },
		"pass":    func(v value) { d.items(v, func(v value) { a.Pass = append(a.Pass, d.variable(v)) }) },
		"env":     func(v value) { a.Env = d.templatesBy(v, d.variable) },
		"files":   func(v value) { a.Files = d.templatesBy(v, d.sandboxPath) },
		"bring":   func(v value) { a.Bring = d.bring(v) },
		"refuse":  func(v value) { a.Refuse = d.destinations(v) },
		"helpers": func(v value) { a.Helpers = d.ruleTexts(v) },
		"runs":    func(v value) { a.Runs = d.ruleTexts(v) },
		"login":   func(v value) { a.Login = d.login(v) },

		"conversation": func(v value) { a.Conversation = d.conversation(v) },
	})
	if d.err != nil {
		return nil, d.err
	}
	return a, nil
}

func (d *decoder) ruleTexts(v value) (texts []string) {
	for _, rule := range d.ruleList(v).Rules {
		texts = append(texts, rule.Text)
	}
	return texts
}

func (d *decoder) program(v value) string {
	name := d.text(v)
	if name == "" || strings.Contains(name, "/") && !path.IsAbs(name) {
		d.fail(v, "write a name that is on your PATH, or an absolute path", "%q cannot name a program", name)
	}
	return name
}

func (d *decoder) agentArgs(v value) (a AgentArgs) {
	d.fields(v, fields{
		"always":   func(v value) { a.Always = d.templates(v) },
		"terminal": func(v value) { a.Terminal = d.templates(v) },
		"piped":    func(v value) { a.Piped = d.templates(v) },
		"commands": func(v value) { d.items(v, func(v value) { a.Commands = append(a.Commands, d.text(v)) }) },
	})
	return a
}

func (d *decoder) model(v value) Model {
	m := Model{Header: "Authorization", Value: "Bearer {}"}
	d.fields(v, fields{
		"key": func(v value) { m.Key = d.variable(v) },
		"header": func(v value) {
			name, template, _ := strings.Cut(d.text(v), ":")
			m.Header, m.Value = name, credential.Template(strings.TrimSpace(template))
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(template) || !m.Value.Refers() {
				d.fail(v, `write such as "Authorization: Bearer {}", where {} stands for the key`, "%s is not valid", v.path)
			}
		},
		"url": func(v value) {
			m.URL = d.text(v)
			if _, err := ParseBase(m.URL); err != nil {
				d.fail(v, "write such as https://api.example.com/v1", "%s is not valid: %v", v.path, err)
			}
		},
		"url_from": func(v value) { m.URLFrom = d.variable(v) },
		"env":      func(v value) { m.Env = d.templatesBy(v, d.variable) },
	})
	if m.URL == "" {
		d.fail(v, "add such as url: https://api.example.com/v1", "a model needs the url of its API")
	}
	return m
}

func (d *decoder) sandboxPath(v value) string {
	name := strings.TrimPrefix(d.text(v), "~")
	if !path.IsAbs(name) || name != path.Clean(name) || name == "/" {
		d.fail(v, "write such as ~/.config/agent/settings.json or /etc/agent/settings.json", "%q is not a file's whole path", v.Text)
	}
	return v.Text
}
