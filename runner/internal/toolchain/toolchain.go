// Package toolchain decides what a sandbox shows of the host, read-only, so that
// tools resolve there as in the shell that called `agentgate run`.
//
// The image is only an empty root ([RootTar]). Onto it go the system's programs,
// the few parts of /etc that they need, and the installation that each entry of
// PATH belongs to. An installation is recognised by its files, or by the manager
// that keeps it; of anything else, as little is shown as will let it run. The
// home folder is never shown whole, and files that are known to hold credentials
// are masked.
//
// It runs no program, and reads little more than the entries of PATH.
package toolchain

import (
	"path/filepath"

	"agentgate/boundary/environ"
)

// Options describe a task's host.
type Options struct {
	// Env is the environment that `run` was called with.
	Env []string
	// Project is the project's real path. The caller mounts it, over any of these mounts.
	Project string
	// Mounts are the policy's further folders.
	Mounts []string
	// Hide are folders that must not be seen, such as agentgate's own.
	Hide []string
	// Image says that the task has an image of its own, and needs no host tools.
	Image bool
	// Online says that it may come to download packages.
	Online bool
}

// A View is what a sandbox shows of the host.
type View struct {
	// Mounts are read-only. No target lies within another.
	Mounts []Mount
	// MaskFiles and MaskFolders are paths in the sandbox, within Mounts, that exist
	// and must be covered with something empty.
	MaskFiles, MaskFolders []string
	// Home is the home folder's path, which must be made writable and empty.
	Home string
	// Writable are the folders between Home and the mounts, parents first. Tools
	// write there, so each must belong to the task, as Home does.
	Writable []string
	// Links are to be made below Home before the command starts, each at Target and to Source.
	Links []Mount
	// Env is built from nothing.
	Env []string
	// Registries are network rules for downloads from the project's package registries.
	Registries []string
	// Notices are sentences for the operator.
	Notices []string
}

// A Mount shows a folder or a file. Source passes through no link.
type Mount struct{ Source, Target string }

// fallbackHome serves an operator who has no home folder.
const fallbackHome = "/home/agentgate"

// A finder gathers a view.
type finder struct {
	Options
	home, realHome string
	hidden         []string // real paths

	mounts, links []Mount
	// secrets are host paths to mask wherever they come to be shown.
	secrets []string
	// done holds the folders that were looked at, under a word for how.
	done    map[[2]string]bool
	vars    map[string]string
	notices []string

	registries []string
}

func newFinder(o Options) *finder {
	f := &finder{Options: o, done: map[[2]string]bool{}, vars: map[string]string{}}
	if f.home = filepath.Clean(f.getenv("HOME")); !filepath.IsAbs(f.home) || f.home == "/" {
		f.home = fallbackHome
	}
	f.realHome = realOrSame(f.home)
	for _, path := range o.Hide {
		f.hidden = append(f.hidden, realOrSame(path))
	}
	return f
}

// Find returns the view for a task. It fails only on a wrong entry in
// Options.Mounts, with a [runner.Invalid] error.
func Find(o Options) (View, error) {
	f := newFinder(o)
	if !o.Image {
		f.showSystem()
		f.showPath()
	}
	for _, folder := range o.Mounts {
		if err := f.showRequested(folder); err != nil {
			return View{}, err
		}
	}
	if o.Online {
		f.findRegistries()
	}
	v := View{Mounts: outermost(f.mounts), Links: f.links, Home: f.home, Env: f.environment(), Registries: f.registries, Notices: f.notices}
	v.MaskFiles, v.MaskFolders = f.masks(v.Mounts)
	v.Writable = between(f.home, v.Mounts)
	return v, nil
}

func (f *finder) getenv(name string) string { return environ.Get(f.Env, name) }

// first reports whether this is the first time that path is looked at in this way.
func (f *finder) first(how, path string) bool {
	key := [2]string{how, path}
	seen := f.done[key]
	f.done[key] = true
	return !seen
}
