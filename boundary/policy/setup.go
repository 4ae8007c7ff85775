package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/internal/yamltree"
)

// HostImage stands, in place of an image's name, for this machine's toolchains.
const HostImage = "host"

// A Setup is a command that installs a project's dependencies, in a sandbox of its own.
type Setup struct {
	Command []string
	// Lockfiles and Keep add to the usual ones. A folder is the project's, or starts with ~/.
	Lockfiles, Keep []string
	// Network, unless it is nil, is all that it may reach.
	Network []string
}

// furnishing is what only the project's policy can say of its sandboxes.
type furnishing struct {
	image string
	setup Setup
	// at is the last of those keys that the source has.
	at value
}

// Image returns the one that the project's policy names, if any.
func (p *Policy) Image() string { return p.project.furnishing.image }

// Setup returns the project's, whose command is nil if there is none.
func (p *Policy) Setup() Setup { return p.project.furnishing.setup }

// Caches returns the folders that pass from one task to the next: those of the
// project's policy that every other layer permits.
func (p *Policy) Caches() []string {
	return slices.DeleteFunc(slices.Clone(p.layers[0].caches), func(folder string) bool {
		return slices.ContainsFunc(p.layers[1:], func(l layer) bool {
			return l.caches != nil && !slices.ContainsFunc(l.caches, func(bound string) bool { return hostfile.Within(folder, bound) })
		})
	})
}

// Warms reports whether agentgate may fill a compiler's cache unasked. An empty
// list of caches in any layer forbids that.
func (p *Policy) Warms() bool {
	return !slices.ContainsFunc(p.layers, func(l layer) bool { return l.caches != nil && len(l.caches) == 0 })
}

// Sight is equal for two policies whose sandboxes start with the same files and variables.
func (p *Policy) Sight() string {
	sight := fmt.Sprintf("%q %q", p.Mounts(), p.Env())
	for _, l := range p.layers {
		if l.read != nil {
			sight += fmt.Sprintf(" read %q", texts(l.read))
		}
		for _, never := range l.never {
			sight += fmt.Sprintf(" never %q", texts(never))
		}
	}
	return sight
}

// CheckImage says what is wrong with the name of an image, if anything.
func CheckImage(name string) error {
	_, err := reference.ParseAnyReference(name)
	return err
}

func (d *decoder) image(v value) string {
	name := d.text(v)
	if err := CheckImage(name); err != nil {
		d.fail(v, "write such as node:22, or host for this machine's toolchains", "%q is not the name of an image: %v", name, err)
	}
	return name
}

func (d *decoder) setup(v value) (s Setup) {
	run := func(v value) { s.Command = d.commandLine(v) }
	if v.Kind == yamltree.Mapping {
		d.fields(v, fields{
			"run":     run,
			"keep":    func(v value) { s.Keep = d.keptFolders(v) },
			"network": func(v value) { s.Network = append([]string{}, d.destinations(v)...) },
			"lockfiles": func(v value) {
				d.items(v, func(v value) {
					name := d.pattern(v)
					if _, err := path.Match(name, ""); err != nil || !filepath.IsLocal(name) {
						d.fail(v, "write a name such as deps.lock, or a path in the project such as scripts/*.sh", "%q cannot name a file of the project", name)
					}
					s.Lockfiles = append(s.Lockfiles, path.Clean(name))
				})
			},
		})
	} else {
		run(v)
	}
	if len(s.Command) == 0 || s.Command[0] == "" {
		d.fail(v, `write such as setup: npm ci, or {run: npm ci, network: [registry.example.com]}`, "setup has no command")
	}
	return s
}

// commandLine reads a list of words, or a script for sh.
func (d *decoder) commandLine(v value) (words []string) {
	if v.Kind == yamltree.List {
		d.items(v, func(v value) { words = append(words, d.text(v)) })
	} else if script := d.text(v); strings.TrimSpace(script) != "" {
		words = []string{"sh", "-c", script}
	}
	return words
}

func (d *decoder) keptFolders(v value) []string {
	const most = 32
	folders := []string{}
	d.items(v, func(v value) {
		text := d.pattern(v)
		folder := path.Clean(text)
		overlaps := func(other string) bool { return hostfile.Within(folder, other) || hostfile.Within(other, folder) }
		switch parts := strings.Split(strings.ToLower(text), "/"); {
		case !filepath.IsLocal(folder) || folder == "." || folder[0] == '~' && !strings.HasPrefix(folder, "~/") ||
			slices.Contains(parts, "..") || slices.Contains(parts, ".git") || strings.ContainsAny(folder, "*?"):
			d.fail(v, "write one folder of the project, such as target, or of the home folder, such as ~/.npm", "%q is not a folder that can be kept", text)
		case slices.ContainsFunc(folders, overlaps):
			d.fail(v, "keep only the outer one", "%s overlaps another folder of the list", folder)
		case len(folders) == most:
			d.fail(v, "keep a folder that holds several of them", "%s lists more than %d folders", v.path, most)
		}
		folders = append(folders, folder)
	})
	return folders
}

func (p *Policy) summariseFurnishing(add func(string, ...string)) {
	if image := p.Image(); image != "" {
		add("image", image)
	}
	if command := p.Setup().Command; command != nil {
		add("setup", strings.TrimPrefix(strings.Join(command, " "), "sh -c "))
	}
	add("kept between tasks", p.Caches()...)
}
