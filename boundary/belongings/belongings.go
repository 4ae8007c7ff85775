// Package belongings finds what a user has set up for a coding agent, and decides
// what of it may come into a sandbox: instructions, skills, commands and settings,
// without credentials. Their MCP servers do not come in, and can be put behind
// the tool gateway.
//
// Only what the agent's profile names is opened, so its login files never are.
package belongings

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/boundary/redact"
)

// A User is the operator, as they start an agent.
type User struct {
	Agent *policy.Agent
	Env   []string
	// Project is where the agent is to work.
	Project string
	// SettingsDir holds their answers about servers.
	SettingsDir string
	// Hidden are folders that no link may lead into.
	Hidden []string
	// Rules, if set, say which of the project's files a link may lead to.
	Rules *policy.Policy
}

// A Bundle is what comes along, and what does not.
type Bundle struct {
	Items []Item
	Left  []Left
}

// An Item is a file or a folder.
type Item struct {
	// Path is relative to the sandbox's home.
	Path string
	// Files has one with an empty Path if the item is no folder.
	Files []File
	// settings is set for one file of keys and values.
	settings bool
}

// A File is a copy, with its links followed and its secrets masked.
type File struct {
	Path       string
	Data       []byte
	Executable bool
}

// Left is something that stays behind. It names a place, and holds no value.
type Left struct {
	// File is on the host, from ~ if it can be. Part is a key, or empty for the whole.
	File, Part, Why string
}

// Gather reads the user's set-up. What cannot be read is left behind.
func (u User) Gather() Bundle {
	b := u.Agent.Bring
	g := &gatherer{User: u, masker: redact.FromEnv(u.Env), room: mostBytes, slots: mostFiles}
	files, settings := u.find(b.Files), u.find(b.Settings)
	g.roots = g.vouchedFor(slices.Concat(files, settings))
	for _, p := range settings {
		g.settings(p)
	}
	for _, p := range files {
		g.item(p)
	}
	for _, p := range u.find(b.Leave) {
		g.leave(p.host, "", notInside)
	}
	return g.Bundle
}

const notInside = "it does not work in a sandbox, or agentgate sets it"

type gatherer struct {
	User
	Bundle
	masker *redact.Masker
	// roots are where a link deep in a folder may lead.
	roots       []string
	room, slots int64
}

func (g *gatherer) leave(file, part, why string) {
	g.Left = append(g.Left, Left{g.masker.String(g.short(file)), g.masker.String(part), why})
}

func (u User) getenv(name string) string { return environ.Get(u.Env, name) }

func (u User) short(name string) string {
	if rest, ok := strings.CutPrefix(name, filepath.Clean(u.getenv("HOME"))+"/"); ok {
		return "~/" + rest
	}
	return name
}

// folder returns the agent's own on the host.
func (u User) folder() string {
	b := u.Agent.Bring
	variable, rest, _ := strings.Cut(strings.TrimPrefix(b.Moved, "$"), "/")
	if moved := u.getenv(variable); filepath.IsAbs(moved) {
		return filepath.Join(moved, rest)
	}
	return filepath.Join(u.getenv("HOME"), strings.TrimPrefix(b.Folder, "~/"))
}

// A place is a file of the host, and where it goes in the sandbox's home.
type place struct {
	host, inside string
	// matched is set if a pattern found it.
	matched bool
}

// find returns what exists of the profile's names.
func (u User) find(names []string) (found []place) {
	if !filepath.IsAbs(u.getenv("HOME")) {
		return nil
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, name := range names {
		from, to := u.folder(), strings.TrimPrefix(u.Agent.Bring.Folder, "~/")
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			from, to, name = filepath.Clean(u.getenv("HOME")), "", rest
		}
		matches, _ := filepath.Glob(filepath.Join(escape.Replace(from), name)) // the profile's patterns were checked
		for _, match := range matches {
			if !passedOver(filepath.Base(match)) {
				found = append(found, place{match, filepath.Join(to, strings.TrimPrefix(match, strings.TrimSuffix(from, "/")+"/")), strings.Contains(name, "*")})
			}
		}
	}
	return found
}

// passedOver picks what is not the user's own. Codex keeps the skills that it
// ships in .system, and writes them anew.
func passedOver(name string) bool { return name == ".git" || name == ".system" }

func resolved(name string) string {
	target, _ := filepath.EvalSymlinks(name)
	return cmp.Or(target, name)
}
