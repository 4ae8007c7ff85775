package toolchain

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

// A Program is one of the host's that a sandbox is to run.
type Program struct {
	// Path is where the sandbox starts it, and File where that leads.
	Path, File string
	// Interpreter is the name that a script's first line gives, and is empty for any other file.
	// Runner is the file that the name leads to, as sh may to dash.
	Interpreter, Runner string
}

// LookPath finds a program as a shell with this environment would. It passes
// over the project, whose files a task may have written.
func LookPath(env []string, root, name string) (path string, found bool) {
	folders := []string{""}
	if !filepath.IsAbs(name) {
		folders = (&finder{Options: Options{Env: env}}).pathEntries()
	}
	for _, folder := range folders {
		path = filepath.Join(folder, name)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !isWindows(folder) && !hostfile.Within(realOrSame(path), root) {
			return path, true
		}
	}
	return "", false
}

// Show adds a program to a view that was found with the same options, with the
// packages that it was installed among. It reports whether the sandbox can see it.
func (v *View) Show(o Options, path string) (Program, bool) {
	f := newFinder(o)
	f.mounts = slices.Clone(v.Mounts)
	resolved := realOrSame(path)
	program := Program{Path: path, File: resolved, Interpreter: interpreter(path)}
	if runner, found := LookPath(o.Env, o.Project, program.Interpreter); found {
		program.Runner = realOrSame(runner)
	} else {
		program.Runner = program.Interpreter
	}
	if o.Image {
		program.Path = resolved // the image has its own folders of programs
	}
	if prefix, _, ok := strings.Cut(resolved, "/node_modules/"); ok {
		f.show(prefix + "/node_modules")
	}
	if !o.Image {
		// pnpm and other installers leave a script that starts the package beside it.
		f.show(filepath.Join(filepath.Dir(resolved), "node_modules"))
		f.show(filepath.Join(filepath.Dir(resolved), "global"))
		f.showProgram(path)
	}
	shown := f.show(program.Path)
	v.Mounts = outermost(f.mounts)
	files, folders := f.masks(v.Mounts)
	v.MaskFiles, v.MaskFolders = union(v.MaskFiles, files), union(v.MaskFolders, folders)
	v.Writable = between(f.home, v.Mounts)
	return program, shown
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func interpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // what cannot be read cannot be run
	line, _, _ := bytes.Cut(head, []byte("\n"))
	script, ok := strings.CutPrefix(string(line), "#!")
	for _, word := range strings.Fields(script) {
		if name := filepath.Base(word); ok && name != "env" && word[0] != '-' && !strings.Contains(word, "=") {
			return name
		}
	}
	return ""
}
