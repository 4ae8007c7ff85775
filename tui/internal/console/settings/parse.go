package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"agentgate/tui/internal/console/keys"
)

const (
	maxTokens = 2000 // the parser is slow on deep nesting
	quoteHint = `put a key that is not a letter or a digit in quotes, as in "?"`
)

// A fault is what is wrong at one place in the file.
type fault struct {
	line, column  int
	message, hint string
}

func faultAt(t *token.Token, hint, format string, args ...any) *fault {
	f := &fault{1, 1, fmt.Sprintf(format, args...), hint}
	if t != nil {
		f.line, f.column = t.Position.Line, t.Position.Column
	}
	return f
}

func parse(text string) (Settings, *fault) {
	s := Default()
	tokens := slices.DeleteFunc(lexer.Tokenize(text), func(t *token.Token) bool { return t.Type == token.CommentType })
	if len(tokens) > maxTokens {
		return s, faultAt(tokens[maxTokens], "remove what is not a setting", "there is far more here than the console has settings")
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return s, faultAt(syntax.GetToken(), "indent with spaces, and "+quoteHint, "this is not valid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return s, faultAt(nil, "indent with spaces, and "+quoteHint, "this is not valid YAML: %v", err)
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if f := each(doc.Body, s.set); f != nil {
			return s, f
		}
	}
	return s, nil
}

// each visits a mapping's entries. Nothing counts as an empty mapping.
func each(node ast.Node, visit func(name *token.Token, value ast.Node) *fault) *fault {
	if node == nil || node.Type() == ast.NullType {
		return nil
	}
	mapping, ok := node.(ast.MapNode)
	if !ok {
		return faultAt(node.GetToken(), "write a name, a colon, a space and its value", "names with values are expected here")
	}
	for entries := mapping.MapRange(); entries.Next(); {
		if f := visit(entries.Key().GetToken(), entries.Value()); f != nil {
			return f
		}
	}
	return nil
}

// word returns a single value as it was written, and else nothing.
func word(node ast.Node) string {
	switch node.(type) {
	case *ast.StringNode, *ast.BoolNode, *ast.IntegerNode:
		return node.GetToken().Value
	}
	return ""
}

func (s *Settings) set(name *token.Token, value ast.Node) *fault {
	switches := map[string]*bool{"bell": &s.Attention.Bell, "title": &s.Attention.Title, "notify": &s.Attention.Notify}
	text := strings.ToLower(word(value))
	switch on := switches[name.Value]; {
	case on != nil:
		if *on = slices.Contains([]string{"true", "yes", "on"}, text); !*on && !slices.Contains([]string{"false", "no", "off"}, text) {
			return faultAt(name, "write "+name.Value+": false to turn it off", "%s must be true or false", name.Value)
		}
	case name.Value == "theme":
		if s.Theme = Theme(text); !slices.Contains([]Theme{Auto, Dark, Light, None}, s.Theme) {
			return faultAt(name, "the themes are auto, dark, light and none", "%q is not a theme", word(value))
		}
	case name.Value == "keys":
		return remap(s.Keys, value)
	default:
		return faultAt(name, "the settings are theme, bell, title, notify and keys", "%q is not a setting", name.Value)
	}
	return nil
}

func remap(m *keys.Map, node ast.Node) *fault {
	places := map[string]*token.Token{}
	var under func(prefix string) func(*token.Token, ast.Node) *fault
	under = func(prefix string) func(*token.Token, ast.Node) *fault {
		return func(name *token.Token, value ast.Node) *fault {
			action := prefix + name.Value
			if _, nested := value.(ast.MapNode); nested && prefix == "" && len(beginning(m, action+".")) > 0 {
				return each(value, under(action+"."))
			}
			if !slices.Contains(m.ActionNames(), action) {
				return faultAt(name, "the actions there are "+strings.Join(siblings(m, action), ", "), "%q is not an action", action)
			}
			if places[action] != nil {
				return faultAt(name, "keep one of the two", "%s was given on line %d already", action, places[action].Position.Line)
			}
			places[action] = name
			if err := m.Remap(action, keyNames(value)); err != nil {
				return faultAt(name, quoteHint, "%v", err)
			}
			return nil
		}
	}
	if f := each(node, under("")); f != nil {
		return f
	}
	if c, found := m.Clash(); found {
		at := places[c.Second]
		if at == nil {
			at = places[c.First]
		}
		return faultAt(at, "give one of them another key", "%s is the key of both %s and %s", c.Key, c.First, c.Second)
	}
	return nil
}

func keyNames(value ast.Node) (names []string) {
	several, ok := value.(*ast.SequenceNode)
	if !ok {
		return strings.Fields(word(value))
	}
	for _, item := range several.Values {
		names = append(names, word(item))
	}
	return names
}

func beginning(m *keys.Map, prefix string) []string {
	return slices.DeleteFunc(m.ActionNames(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// siblings returns the actions of the screen that a wrong name points to.
func siblings(m *keys.Map, wrong string) []string {
	if scope, _, _ := strings.Cut(wrong, "."); len(beginning(m, scope+".")) > 0 {
		return beginning(m, scope+".")
	}
	return slices.DeleteFunc(m.ActionNames(), func(name string) bool { return strings.Contains(name, ".") })
}
