package words

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/safe"
)

// Tool returns the preview of a tool request, in two parts: what is asked for,
// and what surrounds it. In the lines of a change, the first character is +, -
// or a space.
func Tool(t *store.Tool) (asked, about []Fact) {
	about = []Fact{{"Server", ToolServer(*t)}, {"Can reach", toolReach(t)}}
	if t.Call == nil {
		for _, c := range t.Changes {
			asked = append(asked, toolChange(c)...)
		}
		return asked, append(about,
			Fact{"Approval", "pins these definitions for the project, and offers them; the policy still judges each call"},
			Fact{"Beware", "the agent takes a description as advice, so look for instructions in it"})
	}
	asked = append([]Fact{{"Tool", line(t.Call.Name)}}, block("Arguments", Indented([]byte(t.Call.Arguments)))...)
	about = append(about, Fact{"Result", "goes to the task with known secrets masked and hidden characters taken out"})
	return asked, append(about, block("Server says", string(t.Call.Description))...)
}

// Indented sets out JSON to be read, and leaves anything else as it is. It escapes nothing.
func Indented(text []byte) string {
	// Deep nesting would make of a short text one that is nearly all spaces.
	const deepest = 64
	var indented bytes.Buffer
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= deepest; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	if depth > deepest || json.Indent(&indented, text, "", "  ") != nil {
		return string(text)
	}
	return indented.String()
}

// block gives a fact for each line that is not blank.
func block(label, text string) (facts []Fact) {
	for l := range strings.SplitSeq(text, "\n") {
		if strings.TrimSpace(l) != "" {
			facts, label = append(facts, Fact{label, safe.Line(l)}), ""
		}
	}
	return facts
}

// toolChange shows the whole definition, since a changed line is judged by the rest.
func toolChange(c store.ToolChange) []Fact {
	facts := []Fact{{"New tool", line(c.Name)}}
	var before []byte
	if c.Before != "" {
		facts[0].Label, before = "Changed tool", []byte(c.Before+"\n")
	}
	after := []byte(c.After + "\n")
	add := func(mark string, lines [][]byte) {
		for _, l := range lines {
			facts = append(facts, Fact{"", mark + safe.Line(strings.TrimSuffix(string(l), "\n"))})
		}
	}
	was, now, at := diff.Lines(before), diff.Lines(after), 0
	for _, hunk := range diff.Hunks(before, after) {
		for _, edit := range hunk {
			add("  ", now[at:edit.New])
			add("- ", was[edit.Old:edit.OldEnd])
			add("+ ", now[edit.New:edit.NewEnd])
			at = edit.NewEnd
		}
	}
	add("  ", now[at:])
	if c.Before == c.After {
		facts = append(facts, Fact{"", "+ the change is within a part that is masked"})
	}
	return facts
}

// ToolServer says what a server is and where it runs.
func ToolServer(t store.Tool) string {
	switch name := safe.Line(t.Server); {
	case t.URL != "":
		return name + ", at " + line(t.URL)
	case t.OnHost:
		return fmt.Sprintf("%s, on this machine, as you: %s", name, safe.Command(t.Command))
	default:
		return fmt.Sprintf("%s, in a sandbox of its own: %s", name, safe.Command(t.Command))
	}
}

func toolReach(t *store.Tool) string {
	text := "the project's snapshot, where its writes are thrown away, and no network"
	switch {
	case t.URL != "":
		text = "whatever that server can, which agentgate does not bound"
	case t.OnHost:
		text = "all that you can: your files, the network and your credentials"
	case len(t.Network) > 0:
		text = "the project's snapshot, where its writes are thrown away, and " + list(t.Network, 0, line)
	}
	if len(t.Credentials) > 0 {
		text += "; its credentials: " + list(t.Credentials, 0, line)
	}
	return text
}

func pinned(p store.Pinned, by store.Actor) string {
	text := fmt.Sprintf("%s pinned %s of %s", Actor(by), Count(len(p.Names), "tool"), safe.Line(p.Server))
	if len(p.Names) > 0 {
		text += ": " + list(p.Names, 0, line)
	}
	return text
}

func called(c store.Called) string {
	return fmt.Sprintf("call %d, to %s; rule: %s", c.Call, line(c.Name), line(c.Rule))
}

func answered(a store.Answered) string {
	text := fmt.Sprintf("call %d, to %s,", a.Call, line(a.Name))
	if a.Error != "" {
		return because(text+" failed", a.Error)
	}
	if text += " answered in " + a.Took.Round(time.Millisecond).String(); a.Failed {
		text += " with an error"
	}
	if a.Cleared > 0 {
		text += "; " + Count(a.Cleared, "hidden character") + " taken out"
	}
	return text
}
