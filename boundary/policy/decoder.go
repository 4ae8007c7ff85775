package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"agentgate/boundary/internal/yamltree"
)

// A decoder reads the values of one source. It keeps the first fault, and
// gives zero values after it, so that its callers need not check each step.
type decoder struct {
	source Source
	// label says in a rule where it is from: a file's name or a preset.
	label string
	// lines is set if a rule's line is worth naming too.
	lines bool
	err   *Error
}

// A value is a node with the keys that lead to it, such as "files.never".
type value struct {
	*yamltree.Node
	path string
}

// An origin is where a rule was written.
type origin struct {
	yamltree.Position
	// rule is what a [Ruling] says: "files.never: .env (agentgate.yaml:4)".
	rule string
}

// fields holds the reader of each key of a mapping.
type fields map[string]func(value)

func (d *decoder) fail(v value, hint, format string, args ...any) {
	if d.err == nil {
		d.err = d.source.errorAt(v.Position, fmt.Sprintf(format, args...), hint)
	}
}

func (d *decoder) origin(v value, text string) origin {
	if d.lines {
		return origin{v.Position, fmt.Sprintf("%s: %s (%s:%d)", v.path, text, d.label, v.Line)}
	}
	return origin{v.Position, v.path + ": " + text + " (" + d.label + ")"}
}

// is reports whether v has the given shape. If not, it fails with an example.
func (d *decoder) is(v value, kind yamltree.Kind, hint string) bool {
	if v.Kind != kind {
		name := v.path
		if name == "" {
			name = "a policy"
		}
		d.fail(v, hint, "%s takes %s, and has %s", name, kind, v.Kind)
	}
	return d.err == nil
}

// entries calls read for each key of a mapping. A key whose lines are all
// commented out has none.
func (d *decoder) entries(v value, hint string, read func(key, v value)) {
	if v.Kind == yamltree.Null || !d.is(v, yamltree.Mapping, hint) {
		return
	}
	for i, key := range v.Keys {
		if d.err == nil {
			path := strings.TrimPrefix(v.path+"."+key.Text, ".")
			item := *v.Items[i]
			if item.Kind == yamltree.Null {
				item.Position = key.Position
			}
			read(value{key, path}, value{&item, path})
		}
	}
}

func (d *decoder) fields(v value, known fields) {
	names := slices.Sorted(maps.Keys(known))
	d.entries(v, "write each as key: value, with a space after the colon; the keys are "+strings.Join(names, ", "), func(key, v value) {
		if read := known[key.Text]; read != nil {
			read(v)
		} else if message, hint := refusal(key); message != "" {
			d.fail(key, hint, "%s", message)
		} else {
			d.fail(key, choices(key.Text, names), "unknown key %q", key.path)
		}
	})
}

// items calls read for each item of a list.
func (d *decoder) items(v value, read func(value)) {
	if !d.is(v, yamltree.List, `write ["one", "two"], or [] for none`) {
		return
	}
	for _, item := range v.Items {
		if d.err == nil {
			read(value{item, v.path})
		}
	}
}

func (d *decoder) text(v value) string {
	hint := `write text in quotes if it holds ": " or starts with a special character`
	if v.Kind == yamltree.Null {
		hint = "give it a value, or remove it"
	}
	if !d.is(v, yamltree.Scalar, hint) {
		return ""
	}
	if strings.ContainsRune(v.Text, 0) {
		d.fail(v, "remove it", "%s holds a NUL character", v.path)
	}
	return v.Text
}

// pattern is text that has to match something, where a character that cannot
// be seen would make a rule useless without a sign.
func (d *decoder) pattern(v value) string {
	text := d.text(v)
	for _, r := range text {
		if misleads(r) {
			d.fail(v, "type a plain space or a straight quote, or * if the name really holds it", "%s holds %U, which only looks like a space or a quote", v.path, r)
		}
	}
	return text
}

// misleads picks what a word processor puts for a space or a quote, and what
// has no width. U+2019 is left alone, as many a file's name has it.
func misleads(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || strings.ContainsRune("\u200b\u2060\ufeff“”‘", r))
}

func oneOf[T ~string](d *decoder, v value, options ...T) T {
	text := T(d.text(v))
	if !slices.Contains(options, text) {
		names := make([]string, len(options))
		for i, option := range options {
			names[i] = string(option)
		}
		d.fail(v, choices(string(text), names), "%s cannot be %q", v.path, text)
	}
	return text
}

// name reads the name of a role, phase, check or skill.
func (d *decoder) name(key value) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if key.Text == "" || len(key.Text) > 64 || !strings.Contains(letters, key.Text[:1]) || strings.Trim(key.Text, letters+"._-:") != "" {
		d.fail(key, "use up to 64 letters, digits and . _ - : and start with a letter or digit", "%q is not a valid name", key.Text)
	}
	return key.Text
}

// refusal explains a key that is spelt right and cannot stand where it does.
func refusal(key value) (message, hint string) {
	keys := strings.Split(key.path, ".")
	top := len(keys) == 1 || len(keys) == 3 && (keys[0] == "roles" || keys[0] == "phases")
	switch {
	case strings.HasSuffix(key.path, "commands.allow"):
		return "no rule can allow a host command", "list it under commands.ask: each one takes a decision"
	case top && slices.Contains([]string{"version", "extends", "checks", "rego", "roles", "phases", "sandbox", "tests", "image", "setup"}, key.Text):
		return key.Text + " cannot be set for a role or phase", "move it to the top level of the policy"
	}
	return "", ""
}
