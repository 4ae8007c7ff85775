package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"agentgate/boundary/internal/yamltree"
)

// Arguments are those of a tool call, as JSON decodes them with [json.Number].
type Arguments map[string]any

// ParseArguments reads a JSON object. No text, and null, stand for an empty one.
func ParseArguments(text []byte) (Arguments, error) {
	var arguments Arguments
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&arguments)
	if _, end := decoder.Token(); err != nil && !errors.Is(err, io.EOF) || !errors.Is(end, io.EOF) {
		return nil, errors.New("the arguments are not one JSON object")
	}
	if arguments == nil {
		arguments = Arguments{}
	}
	return arguments, nil
}

// A constraint limits one argument of some tools to some values.
type constraint struct {
	origin
	tool toolPattern
	// path leads through objects, and through each item of a list.
	path   []string
	values []wildcard
	// optional is set if the argument may be left out, null or an empty list.
	optional bool
}

func (d *decoder) constraints(v value) (all []constraint) {
	const hint = `write {create_issue: {repo: ["acme/*"]}}`
	d.entries(v, hint, func(tool, v value) {
		pattern := d.toolPattern(tool)
		d.entries(v, hint, func(argument, v value) {
			c := constraint{tool: pattern, path: strings.Split(d.pattern(argument), ".")}
			var texts []string
			add := func(v value) {
				if v.Kind == yamltree.Null {
					c.optional, texts = true, append(texts, "left out")
				} else {
					c.values, texts = append(c.values, newWildcard(d.pattern(v))), append(texts, v.Text)
				}
			}
			if v.Kind == yamltree.List {
				d.items(v, add)
			} else {
				add(v)
			}
			if len(texts) == 0 || slices.Contains(c.path, "") {
				d.fail(argument, hint+", with null among the values if it may be left out", "%s needs an argument's name and its values", argument.path)
			}
			c.origin = d.origin(argument, "must be "+cut(strings.Join(texts, " or "), 200))
			all = append(all, c)
		})
	})
	return all
}

func (c *constraint) holds(arguments Arguments) bool {
	return c.holdsAt(map[string]any(arguments), c.path)
}

func (c *constraint) holdsAt(value any, path []string) bool {
	switch value := value.(type) {
	case nil:
		return c.optional
	case []any:
		return (len(value) > 0 || c.optional) && !slices.ContainsFunc(value, func(item any) bool { return !c.holdsAt(item, path) })
	case map[string]any:
		if len(path) == 0 {
			return false
		}
		// Some servers read keys in any case, and could take another than was judged.
		for key, inner := range value {
			if key != path[0] && strings.EqualFold(key, path[0]) && !c.holdsAt(inner, path[1:]) {
				return false
			}
		}
		return c.holdsAt(value[path[0]], path[1:])
	}
	text := fmt.Sprint(value)
	climbs := slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '\\' }), "..")
	return len(path) == 0 && slices.ContainsFunc(c.values, func(w wildcard) bool {
		// "docs/*" is not meant to hold docs/../secret.
		return w.matches(text) && (!climbs || len(w) == 1 || strings.Join(w, "") == "")
	})
}

// A wildcard is a pattern, cut at each * that stands for any text.
type wildcard []string

func newWildcard(pattern string) wildcard { return strings.Split(pattern, "*") }

func (w wildcard) matches(text string) bool {
	text, ok := strings.CutPrefix(text, w[0])
	if !ok || len(w) == 1 {
		return ok && text == ""
	}
	for _, piece := range w[1 : len(w)-1] {
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, w[len(w)-1])
}
