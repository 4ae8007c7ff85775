package policy

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/credential"
)

// Bring says where an agent's user keeps their own set-up. A name in it is
// relative to Folder, or starts with ~/.
type Bring struct {
	// Folder starts with ~/. Moved, such as $XDG_CONFIG_HOME/agent, is where it
	// is on the host if that variable is set.
	Folder, Moved string
	// Files are files and folders to copy, and Leave those to name as left behind. Each may hold a *.
	Files, Leave []string
	// Settings are JSON or TOML files, which come without the keys that Omit
	// matches. A dot leads into an object, and a * is any text.
	Settings, Omit []string
	// The first of ServerFiles that exists lists MCP servers under each of ServerKeys.
	ServerFiles []string
	ServerKeys  []Template
}

func (d *decoder) bring(v value) (b Bring) {
	names := func(into *[]string) func(value) {
		return func(v value) {
			d.items(v, func(v value) {
				name := strings.TrimPrefix(d.text(v), "~/")
				if _, err := path.Match(name, ""); err != nil || !filepath.IsLocal(name) || name != path.Clean(name) || name == "." {
					d.fail(v, "write a name within the folder, or one that starts with ~/", "%q cannot be under %s", v.Text, v.path)
				}
				*into = append(*into, v.Text)
			})
		}
	}
	d.fields(v, fields{
		"folder": func(v value) { b.Folder = d.sandboxPath(v) },
		"moved": func(v value) {
			if b.Moved = d.text(v); !strings.HasPrefix(b.Moved, "$") {
				d.fail(v, "write such as $XDG_CONFIG_HOME/agent", "%s does not start with a variable", v.path)
			}
		},
		"files": names(&b.Files), "leave": names(&b.Leave), "settings": names(&b.Settings), "omit": names(&b.Omit),
		"servers": func(v value) {
			d.fields(v, fields{"files": names(&b.ServerFiles), "keys": func(v value) { b.ServerKeys = d.templates(v) }})
		},
	})
	if !strings.HasPrefix(b.Folder, "~/") {
		d.fail(v, "add such as folder: ~/.agent", "%s needs the agent's folder in your home", v.path)
	}
	return b
}

func (d *decoder) setting(v value) credential.Source {
	var s credential.Setting
	d.fields(v, fields{
		"file": func(v value) { s.File = credential.File(d.filled(v)) },
		"key":  func(v value) { d.oneOrMore(v, func(v value) { s.Key = append(s.Key, d.text(v)) }) },
	})
	if s.File == "" || s.Key == nil {
		d.fail(v, "write such as {file: ~/.app/settings.json, key: [auth, token]}", "%s needs a file and a key", v.path)
	}
	return s
}

// WithServers returns p with the tools and credentials in a file of the
// operator's, as if the project had them. If the project has one of those names
// already, it returns p. [Policy.Freeze] does not keep them.
func (p *Policy) WithServers(file string) (*Policy, error) {
	text, err := folder{path: filepath.Dir(file)}.text(filepath.Base(file))
	if err != nil {
		return nil, err
	}
	s := Source{Name: file, Text: text}
	root, err := s.tree()
	if err != nil {
		return nil, err
	}
	d := &decoder{source: s, label: filepath.Base(file), lines: true}
	tools, specs := map[string]*toolEntry{}, []credential.Spec{}
	known := fields{"tools": func(v value) { tools = d.tools(v) }, "credentials": func(v value) { specs = d.credentials(v) }}
	if d.fields(value{Node: root}, known); d.err != nil {
		return nil, d.err
	}
	own := p.layers[0]
	count := len(tools) + len(own.tools)
	taken := func(s credential.Spec) bool { _, ok := specNamed(own.credentials, s.Name); return ok }
	if maps.Copy(tools, own.tools); len(tools) < count || slices.ContainsFunc(specs, taken) {
		return p, nil
	}
	own.tools, own.credentials = tools, slices.Concat(own.credentials, specs)
	q := *p
	q.layers = append([]layer{own}, p.layers[1:]...)
	return &q, nil
}
