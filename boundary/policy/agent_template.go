package policy

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Template is text of an [Agent], in which {{name}} stands for a value, and
// {{quoted name}} for that as a string of JSON, which is one of TOML too. Any
// other braces are themselves.
type Template string

// templateNames are those that a [Template] may use.
func templateNames() []string {
	return []string{"agentgate", "dir", "home", "hooks", "key", "key_end", "project", "prompt", "rules", "session", "untold", "url", "url_v1"}
}

// Expand fills in values. One that is missing is empty.
func (t Template) Expand(values map[string]string) string {
	return t.replace(func(name string) string { return values[name] })
}

// Uses reports whether the template names a value.
func (t Template) Uses(value string) (uses bool) {
	t.replace(func(name string) string { uses = uses || name == value; return "" })
	return uses
}

func (t Template) replace(value func(name string) string) string {
	var out strings.Builder
	for rest := string(t); ; {
		inside, after, closed := strings.Cut(rest, "}}")
		open := strings.LastIndex(inside, "{{")
		if !closed {
			return out.String() + rest
		}
		name, quoted := strings.CutPrefix(inside[min(open+2, len(inside)):], "quoted ")
		if rest = after; open < 0 || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			out.WriteString(inside + "}}")
			continue
		}
		out.WriteString(inside[:open])
		if quoted {
			text, _ := json.Marshal(value(name)) // any string can be
			out.WriteString(strings.ReplaceAll(string(text), "\x7f", `\u007f`))
		} else {
			out.WriteString(value(name))
		}
	}
}

func (d *decoder) template(v value) Template {
	t := Template(d.text(v))
	t.replace(func(name string) string {
		if !slices.Contains(templateNames(), name) {
			d.fail(v, choices(name, templateNames()), "%s uses {{%s}}, which stands for nothing", v.path, name)
		}
		return ""
	})
	return t
}

func (d *decoder) templates(v value) (list []Template) {
	d.items(v, func(v value) { list = append(list, d.template(v)) })
	return list
}

func (d *decoder) templatesBy(v value, readKey func(value) string) map[string]Template {
	all := map[string]Template{}
	d.entries(v, `write each as name: "text"`, func(key, v value) { all[readKey(key)] = d.template(v) })
	return all
}
