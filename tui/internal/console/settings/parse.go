package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentgate/tui/internal/console/keys"
)

const quoteHint = `put a key that is not a letter or a digit in quotes, as in "?"`

// A fault is what is wrong on one line of the file.
type fault struct {
	line          int
	message, hint string
}

func faultAt(n *yaml.Node, hint, format string, args ...any) *fault {
	return &fault{n.Line, fmt.Sprintf(format, args...), hint}
}

func parse(text string) (Settings, *fault) {
	s := Default()
	text = strings.ReplaceAll(text, "\u00a0", " ") // as copied from a web page
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return s, syntaxFault(err, text)
		}
		for _, root := range document.Content {
			if f := each(root, s.set); f != nil {
				return s, f
			}
		}
	}
}

// syntaxFault takes the line out of the parser's error, which names none for the first.
func syntaxFault(err error, text string) *fault {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		switch at := strings.TrimLeft(lines[line-1], " "); {
		case strings.HasPrefix(at, "\t"):
			message = "it is indented with a tab"
		case strings.HasPrefix(at, "```"):
			return &fault{line, "this is a Markdown fence, and not YAML", "remove the lines of backticks"}
		}
	}
	return &fault{line, "this is not valid YAML: " + message, "indent with spaces, and " + quoteHint}
}

// each visits a mapping's entries. Nothing counts as an empty mapping.
func each(node *yaml.Node, visit func(name, value *yaml.Node) *fault) *fault {
	if node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return faultAt(node, "write a name, a colon, a space and its value", "names with values are expected here")
	}
	lines := map[string]int{}
	for entry := range slices.Chunk(node.Content, 2) {
		name, value := entry[0], entry[1]
		if line, twice := lines[name.Value]; twice {
			return givenTwice(name, line)
		}
		if lines[name.Value] = name.Line; value.Alias != nil {
			value = value.Alias
		}
		if f := visit(name, value); f != nil {
			return f
		}
	}
	return nil
}

func givenTwice(name *yaml.Node, first int) *fault {
	return faultAt(name, "keep one of the two", "%s was given on line %d already", name.Value, first)
}

func (s *Settings) set(name, value *yaml.Node) *fault {
	switches := map[string]*bool{"bell": &s.Attention.Bell, "title": &s.Attention.Title, "notify": &s.Attention.Notify}
	text := strings.ToLower(value.Value)
	switch on := switches[name.Value]; {
	case on != nil:
		if *on = slices.Contains([]string{"true", "yes", "on"}, text); !*on && !slices.Contains([]string{"false", "no", "off"}, text) {
			return faultAt(name, "write "+name.Value+": false to turn it off", "%s must be true or false", name.Value)
		}
	case name.Value == "theme":
		if s.Theme = Theme(text); !slices.Contains([]Theme{Auto, Dark, Light, None}, s.Theme) {
			return faultAt(name, "the themes are auto, dark, light and none", "%q is not a theme", value.Value)
		}
	case name.Value == "keys":
		return remap(s.Keys, value)
	default:
		return faultAt(name, "the settings are theme, bell, title, notify and keys", "%q is not a setting", name.Value)
	}
	return nil
}

func remap(m *keys.Map, node *yaml.Node) *fault {
	places := map[string]*yaml.Node{}
	bind := func(action string, name, value *yaml.Node) *fault {
		if !slices.Contains(m.ActionNames(), action) {
			return faultAt(name, "the actions there are "+strings.Join(siblings(m, action), ", "), "%q is not an action", action)
		}
		if first := places[action]; first != nil {
			return givenTwice(name, first.Line)
		}
		places[action] = name
		if err := m.Remap(action, keyNames(value)); err != nil {
			return faultAt(name, quoteHint, "%v", err)
		}
		return nil
	}
	if f := each(node, func(outer, value *yaml.Node) *fault {
		if value.Kind != yaml.MappingNode {
			return bind(outer.Value, outer, value)
		}
		return each(value, func(name, value *yaml.Node) *fault { return bind(outer.Value+"."+name.Value, name, value) })
	}); f != nil {
		return f
	}
	if c, found := m.Clash(); found {
		return faultAt(cmp.Or(places[c.Second], places[c.First], node), "give one of them another key", "%s is the key of both %s and %s", c.Key, c.First, c.Second)
	}
	return nil
}

func keyNames(value *yaml.Node) (names []string) {
	if value.Kind != yaml.SequenceNode {
		return strings.Fields(value.Value)
	}
	for _, item := range value.Content {
		names = append(names, cmp.Or(item.Alias, item).Value)
	}
	return names
}

// siblings returns the actions of the screen that a wrong name points to.
func siblings(m *keys.Map, wrong string) []string {
	scope, _, _ := strings.Cut(wrong, ".")
	if near := slices.DeleteFunc(m.ActionNames(), func(name string) bool { return !strings.HasPrefix(name, scope+".") }); len(near) > 0 {
		return near
	}
	return slices.DeleteFunc(m.ActionNames(), func(name string) bool { return strings.Contains(name, ".") })
}
