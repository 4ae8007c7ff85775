package risk

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A tree is a JSON object or a TOML table. Manifests are not decoded into
// structs, whose fields would also match keys in another case: a decoy
// "Scripts" could then hide the real "scripts".
type tree = map[string]any

// valueAt returns the value at a path of keys, or nil.
func valueAt(value any, keys ...string) any {
	for _, key := range keys {
		parent, _ := value.(tree)
		value = parent[key]
	}
	return value
}

func treeAt(value any, keys ...string) tree {
	t, _ := valueAt(value, keys...).(tree)
	return t
}

func readPackageJSON(m *manifest, text []byte) error {
	var root tree
	if err := json.Unmarshal(text, &root); err != nil {
		return err
	}
	for _, section := range []tree{
		treeAt(root, "dependencies"), treeAt(root, "devDependencies"), treeAt(root, "optionalDependencies"),
		treeAt(root, "peerDependencies"), treeAt(root, "overrides"), treeAt(root, "resolutions"), treeAt(root, "pnpm", "overrides"),
	} {
		for name, version := range section {
			source := fmt.Sprint(version)
			if !strings.ContainsAny(source, ":/") {
				source = ""
			}
			m.depend(name, source)
		}
	}
	for name, command := range treeAt(root, "scripts") {
		switch name {
		case "preinstall", "install", "postinstall", "preprepare", "prepare", "postprepare", "prepublish", "prepack", "dependencies":
			m.run(Install, name, command)
		default:
			m.run(Build, name, command)
		}
	}
	for _, name := range []string{"husky", "lint-staged", "simple-git-hooks", "pre-commit", "gitHooks"} {
		if hooks, ok := root[name]; ok {
			m.run(Hook, name, hooks)
		}
	}
	return nil
}

func readComposer(m *manifest, text []byte) error {
	var root tree
	if err := json.Unmarshal(text, &root); err != nil {
		return err
	}
	for _, section := range []string{"require", "require-dev"} {
		for name := range treeAt(root, section) {
			if strings.Contains(name, "/") { // the others are PHP and its extensions
				m.depend(name, "")
			}
		}
	}
	if repositories, ok := root["repositories"]; ok {
		m.depend("repositories", fmt.Sprint(repositories))
	}
	for name, command := range treeAt(root, "scripts") {
		if strings.HasPrefix(name, "pre-") || strings.HasPrefix(name, "post-") {
			m.run(Install, name, command)
		} else {
			m.run(Build, name, command)
		}
	}
	return nil
}

// dependOnAll takes a TOML table whose values are versions or tables.
func (m *manifest) dependOnAll(dependencies tree) {
	for name, detail := range dependencies {
		var source string
		for _, key := range []string{"package", "git", "path", "url", "file", "registry", "index", "source"} {
			if value := valueAt(detail, key); value != nil {
				source += fmt.Sprint(key, value)
			}
		}
		m.depend(name, source)
	}
}

func readCargo(m *manifest, text []byte) error {
	var root tree
	if err := toml.Unmarshal(text, &root); err != nil {
		return err
	}
	owners := []any{root, root["workspace"]}
	for _, target := range treeAt(root, "target") {
		owners = append(owners, target)
	}
	for _, owner := range owners {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies", "replace"} {
			m.dependOnAll(treeAt(owner, section))
		}
	}
	for _, patches := range treeAt(root, "patch") {
		m.dependOnAll(treeAt(patches))
	}
	if script, ok := valueAt(root, "package", "build").(string); ok {
		m.run(Install, "the build script", script)
	}
	return nil
}

// readPythonProject reads a pyproject.toml or a Pipfile.
func readPythonProject(m *manifest, text []byte) error {
	var root tree
	if err := toml.Unmarshal(text, &root); err != nil {
		return err
	}
	lists := []any{valueAt(root, "project", "dependencies"), valueAt(root, "build-system", "requires"), valueAt(root, "tool", "uv", "dev-dependencies")}
	for _, groups := range []tree{treeAt(root, "project", "optional-dependencies"), treeAt(root, "dependency-groups")} {
		for _, group := range groups {
			lists = append(lists, group)
		}
	}
	for _, list := range lists {
		requirements, _ := list.([]any)
		for _, requirement := range requirements {
			if line, ok := requirement.(string); ok {
				m.require(line)
			}
		}
	}
	poetry := treeAt(root, "tool", "poetry")
	delete(treeAt(poetry, "dependencies"), "python")
	for _, table := range []tree{
		treeAt(poetry, "dependencies"), treeAt(poetry, "dev-dependencies"), treeAt(root, "tool", "uv", "sources"),
		treeAt(root, "packages"), treeAt(root, "dev-packages"),
	} {
		m.dependOnAll(table)
	}
	for _, group := range treeAt(poetry, "group") {
		m.dependOnAll(treeAt(group, "dependencies"))
	}
	for _, name := range []string{"build-backend", "backend-path"} {
		if backend := valueAt(root, "build-system", name); backend != nil {
			m.run(Install, name, backend)
		}
	}
	return nil
}

// readXMLProject reads a project of Maven or .NET.
func readXMLProject(m *manifest, text []byte) error {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var element, group string
	for {
		next, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch t := next.(type) {
		case xml.StartElement:
			element = t.Name.Local
			for _, a := range t.Attr {
				if a.Name.Local == "Include" && (element == "PackageReference" || element == "PackageVersion") {
					m.depend(a.Value, "")
				} else if a.Name.Local == "Command" && element == "Exec" {
					m.run(Build, "an Exec task", m.commands[Build]["an Exec task"]+a.Value)
				}
			}
		case xml.EndElement:
			element = ""
		case xml.CharData:
			switch element {
			case "groupId":
				group = string(bytes.TrimSpace(t)) + ":"
			case "artifactId":
				m.depend(group+string(bytes.TrimSpace(t)), "")
				group = ""
			}
		}
	}
}
