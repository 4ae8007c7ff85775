package risk

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/redact"
)

// A manifest is what a package's description makes a package manager do.
type manifest struct {
	// dependencies maps each name to its source, which is empty for a version
	// from the usual registry. So a new version is not a new dependency.
	dependencies map[string]string
	// commands maps a risk's code, and then a name, to what will be run.
	commands map[string]map[string]string
}

func (m *manifest) depend(name, source string) {
	// One name may be listed twice, and the unusual source must not be lost.
	m.dependencies[name] = max(m.dependencies[name], source)
}

func (m *manifest) run(code, name string, command any) {
	if m.commands[code] == nil {
		m.commands[code] = map[string]string{}
	}
	m.commands[code][name] = fmt.Sprint(command)
}

// A format reads one kind of manifest into m.
type format func(m *manifest, text []byte) error

func formatOf(name string) format {
	switch base := baseName(name); {
	case base == "package.json":
		return readPackageJSON
	case base == "composer.json":
		return readComposer
	case base == "cargo.toml":
		return readCargo
	case base == "pyproject.toml" || base == "pipfile":
		return readPythonProject
	case base == "go.mod" || base == "go.work":
		return readGoMod
	case base == "gemfile":
		return readGemfile
	case base == "pom.xml" || base == "directory.packages.props" || path.Ext(base) == ".csproj" || path.Ext(base) == ".fsproj":
		return readXMLProject
	case isRequirements(name):
		return readRequirements
	}
	return nil
}

func isRequirements(name string) bool {
	base := baseName(name)
	named := strings.HasPrefix(base, "requirements") || strings.HasSuffix(base, "requirements.txt") || baseName(path.Dir(name)) == "requirements"
	return named && (path.Ext(base) == ".txt" || path.Ext(base) == ".in")
}

// manifestLimit is far above a real manifest. It bounds the parsers, which are
// not all linear.
const manifestLimit = 128 << 10

func (read format) manifest(text []byte) (m manifest, ok bool) {
	m = manifest{map[string]string{}, map[string]map[string]string{}}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	return m, len(text) == 0 || len(text) <= manifestLimit && read(&m, text) == nil
}

func (f *findings) inManifest(file File) {
	read := formatOf(file.Path)
	if read == nil {
		return
	}
	before, _ := read.manifest(file.Before) // if it cannot be read, all is new
	after, ok := read.manifest(file.After)
	if !ok || file.After == nil {
		f.add(Dependency, "It lists dependencies and could not be read, so check it for new ones and for scripts.")
		return
	}
	for _, kind := range []struct{ code, message string }{
		{Install, "It changes %s, which a package manager runs on your machine when it installs."},
		{Hook, "It changes %s, which git hooks run on your machine."},
		{Build, "It changes the commands of %s, which run on your machine when you call them."},
	} {
		if names := changed(before.commands[kind.code], after.commands[kind.code]); len(names) > 0 {
			f.add(kind.code, fmt.Sprintf(kind.message, list(names)))
		}
	}
	names := changed(before.dependencies, after.dependencies)
	for i, name := range names {
		if _, known := before.dependencies[name]; known {
			names[i] += " (from another source)"
		}
	}
	if len(names) > 0 {
		f.add(Dependency, fmt.Sprintf("It adds %s, whose code will run on your machine once it is installed.", list(names)))
	}
}

// changed returns the keys of after that are new or have another value.
func changed(before, after map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(name string) bool {
		old, known := before[name]
		return known && old == after[name]
	})
}

// list joins a task's names for a sentence, short and without secrets.
func list(names []string) string {
	const most, longest = 8, 100
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		if name = new(redact.Masker).String(name); len(name) > longest {
			name = strings.ToValidUTF8(name[:longest], "") + "…"
		}
		shown = append(shown, name)
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("%d more", len(names)-most))
	}
	last := len(shown) - 1
	if last == 0 {
		return shown[0]
	}
	return strings.Join(shown[:last], ", ") + " and " + shown[last]
}
