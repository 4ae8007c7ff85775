package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

func (d *decoder) mounts(v value) []string {
	mounts := []string{}
	d.items(v, func(v value) {
		folder := d.text(v)
		if !path.IsAbs(folder) && !strings.HasPrefix(folder, "~/") || slices.Contains(strings.Split(folder, "/"), "..") {
			d.fail(v, `start it with / or ~/, and leave out ".."`, "%q is not the full path of a folder", folder)
		}
		mounts = append(mounts, path.Clean(folder))
	})
	return mounts
}

// Mounts returns the further host folders that a task sees, read-only: those
// of the project's policy, cut down to what every other layer permits.
func (p *Policy) Mounts() []string {
	mounts := p.expand(p.layers[0].mounts)
	for _, l := range p.layers[1:] {
		if l.mounts == nil {
			continue
		}
		var shared []string
		for _, bound := range p.expand(l.mounts) {
			for _, mount := range mounts {
				if hostfile.Within(mount, bound) {
					shared = append(shared, mount)
				} else if hostfile.Within(bound, mount) {
					shared = append(shared, bound)
				}
			}
		}
		slices.Sort(shared)
		mounts = slices.Compact(shared)
	}
	return mounts
}

// CheckMounts looks at the host, and fails if a link leads one of
// [Policy.Mounts] out of the folders that a layer permits.
func (p *Policy) CheckMounts() error {
	resolve := func(folder string) string {
		if target, err := filepath.EvalSymlinks(folder); err == nil {
			return target
		}
		return folder // what is not there cannot be mounted either
	}
	for _, mount := range p.Mounts() {
		target := resolve(mount)
		for _, l := range p.layers[1:] {
			if l.mounts != nil && !slices.ContainsFunc(p.expand(l.mounts), func(bound string) bool { return hostfile.Within(target, resolve(bound)) }) {
				return &Error{
					File:    p.recipe.Source.Name,
					Message: fmt.Sprintf("the mount %s leads to %s, which the ceiling, role or phase does not permit", mount, target),
					Hint:    "remove the mount, or add its target to the mounts that bound it",
				}
			}
		}
	}
	return nil
}

func (p *Policy) expand(folders []string) []string {
	folders = slices.Clone(folders)
	for i, folder := range folders {
		if p.recipe.Home != "" && hostfile.Within(folder, "~") {
			folders[i] = path.Join(p.recipe.Home, folder[1:])
		}
	}
	return folders
}
