package policy

import (
	"path"
	"strings"
)

// A Conversation says where an [Agent] keeps its own, and how it goes on with one.
type Conversation struct {
	// State holds patterns of files and folders, relative to the home folder. There
	// is a conversation once the first matches a file, and the newest such is its session.
	State []string
	// Terminal and Piped continue it, in place of the [AgentArgs] of those names.
	Terminal, Piped []Template
	// Batch are the agent's own flags and commands that make it exit after one turn.
	Batch []string
	// Keep are its own flags, each with one value, that still hold when it continues.
	Keep []string
}

func (d *decoder) conversation(v value) (c Conversation) {
	words := func(list *[]string) func(value) {
		return func(v value) { d.items(v, func(v value) { *list = append(*list, d.filled(v)) }) }
	}
	d.fields(v, fields{
		"state":    func(v value) { d.items(v, func(v value) { c.State = append(c.State, d.statePattern(v)) }) },
		"terminal": func(v value) { c.Terminal = d.templates(v) },
		"piped":    func(v value) { c.Piped = d.templates(v) },
		"batch":    words(&c.Batch),
		"keep":     words(&c.Keep),
	})
	switch {
	case len(c.State) == 0:
		d.fail(v, "add such as state: [~/.agent/sessions]", "a conversation needs the files of its state")
	case !AnyUses(c.Piped, "prompt"):
		d.fail(v, `add such as piped: [--continue, --print, "{{prompt}}"]`, "a conversation needs piped, with {{prompt}} for the message")
	}
	return c
}

func (d *decoder) statePattern(v value) string {
	pattern, below := strings.CutPrefix(d.text(v), "~/")
	if _, err := path.Match(pattern, ""); err != nil || !below || "/"+pattern != path.Clean("/"+pattern) || pattern == "" {
		d.fail(v, "write such as ~/.agent/sessions or ~/.agent/*.db", "%q is not a pattern below the home folder", v.Text)
	}
	return pattern
}

// AnyUses reports whether one of the templates names a value.
func AnyUses(templates []Template, value string) bool {
	for _, t := range templates {
		if t.Uses(value) {
			return true
		}
	}
	return false
}
