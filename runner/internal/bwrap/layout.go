//go:build linux

package bwrap

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"

	"agentgate/runner/internal/bwrap/launcher"
	"agentgate/runner/internal/callfilter"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
)

// statusFD is the descriptor on which bubblewrap names the guest's process. The
// layout's files follow.
const (
	statusFD = 3 + iota
	firstFileFD
)

// A layout is a sandbox in bubblewrap's terms.
type layout struct {
	launcher.Order
	options []string
	// files are read by bubblewrap, each from a descriptor.
	files [][]byte
}

func (e *Engine) layOut(spec sandbox.Spec, program sandbox.Program, groups cgroups) (*layout, error) {
	l := &layout{Order: launcher.Order{Join: groups.doors()}}
	if os.Getuid() == 0 {
		l.Become = sandbox.TaskUser().UID
	}
	filter, err := callfilter.Encode()
	if err != nil {
		return nil, err
	}
	l.add("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
	l.add("--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", sandbox.Hostname, "--chdir", "/")
	l.add("--info-fd", strconv.Itoa(statusFD), "--seccomp", l.file(filter))
	if most := spec.Confinement.Limits.Processes; most > 0 {
		l.add("--setenv", wire.ThreadsVariable, fmt.Sprint(most+sandbox.GuestThreads))
	}
	if spec.Image.Host {
		if err := l.unpack(toolchain.RootTar()); err != nil {
			return nil, err
		}
	}
	l.add("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm")
	l.mount(spec, append(spec.Binds(program), groups.shown()...), e.overlays)
	l.Command = slices.Concat([]string{e.path, "--args", l.file(nulSeparated(l.options)), "--"}, spec.Guest(program))
	return l, nil
}

func (l *layout) add(options ...string) { l.options = append(l.options, options...) }

// file returns the descriptor on which bubblewrap will find some content.
func (l *layout) file(content []byte) string {
	l.files = append(l.files, content)
	return strconv.Itoa(firstFileFD + len(l.files) - 1)
}

// unpack fills the root, which is in memory.
func (l *layout) unpack(root []byte) error {
	for archive := tar.NewReader(bytes.NewReader(root)); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch name := path.Join("/", entry.Name); entry.Typeflag {
		case tar.TypeDir:
			l.add("--dir", name)
		case tar.TypeSymlink:
			l.add("--symlink", entry.Linkname, name)
		default:
			content, err := io.ReadAll(archive)
			if err != nil {
				return err
			}
			l.add("--file", l.file(content), name)
		}
	}
}

// mount adds the mounts, parents first. Of two at one place, the later one here is kept.
func (l *layout) mount(spec sandbox.Spec, binds []toolchain.Mount, overlays bool) {
	at := map[string][]string{}
	for _, dir := range slices.Concat(spec.Scratch(), spec.View.MaskFolders) {
		at[dir] = []string{"--tmpfs", dir}
	}
	for _, m := range binds {
		at[m.Target] = []string{"--ro-bind", l.reach(m.Source), m.Target}
	}
	// Programs count processors in the one, and the other would name the operator's keys.
	for target, source := range map[string]string{"/sys/devices/system/cpu": "/sys/devices/system/cpu", "/proc/keys": os.DevNull} {
		if _, err := os.Stat(target); err == nil {
			at[target] = []string{"--ro-bind", source, target}
		}
	}
	if overlays && l.Become == 0 {
		at[spec.Project] = []string{"--overlay-src", spec.Layers.Lower, "--overlay", spec.Layers.Upper(), spec.Layers.Work(), spec.Project}
	} else {
		l.Stage = overlayOptions(spec.Layers, l.Become != 0)
		at[spec.Project] = []string{"--bind", launcher.StagePoint, spec.Project}
	}
	for _, target := range slices.Sorted(maps.Keys(at)) {
		l.add(at[target]...)
	}
	for _, dir := range slices.Concat(spec.View.MaskFolders, []string{"/dev", "/"}) {
		if dir != spec.Project {
			l.add("--remount-ro", dir)
		}
	}
}

// reach returns a path by which bubblewrap finds a source. Under root it runs as
// a user who cannot enter root's folders.
func (l *layout) reach(source string) string {
	if l.Become == 0 {
		return source
	}
	l.Expose = append(l.Expose, source)
	return launcher.Exposed(len(l.Expose) - 1)
}

// overlayOptions spells out what a kernel's defaults can have otherwise. Only
// root may have redirect_dir, without which the guest has to help rename a folder.
func overlayOptions(layers sandbox.Layers, root bool) string {
	marks := "userxattr"
	if root {
		marks = "redirect_dir=on"
	}
	return layers.MountOptions() + ",index=off,metacopy=off," + marks
}

func nulSeparated(words []string) (data []byte) {
	for _, word := range words {
		data = append(append(data, word...), 0)
	}
	return data
}
