package sandbox

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"agentgate/runner/internal/wire"
)

const self = "/proc/self/exe"

// A Program is the copy of this executable, or of a guest that it carries, that
// sandboxes run. Being a copy, it outlasts an upgrade, and the task's user can read it.
type Program struct {
	// Dir is shown at [wire.ProgramDir].
	Dir string
	// linked is set for a build that needs the host's C library. In an image
	// other than the host's it runs through a copy of that library's loader.
	linked bool
}

const (
	nativeDir   = wire.ProgramDir + "/bin"
	portableDir = wire.ProgramDir + "/portable"
	libraryDir  = wire.ProgramDir + "/lib"
)

// Command returns the words that start the program in an image.
func (p Program) Command(image Image) []string {
	if p.linked && !image.Host {
		return []string{libraryDir + "/loader", "--library-path", libraryDir, nativeDir + "/agentgate"}
	}
	return []string{nativeDir + "/agentgate"}
}

// path returns the folder that puts agentgate on an image's PATH.
func (p Program) path(image Image) string {
	if p.linked && !image.Host {
		return portableDir
	}
	return nativeDir
}

// install copies this executable into a folder below parent, unless it is there.
func install(parent string) (Program, error) {
	info, err := os.Stat(self)
	if err != nil {
		return Program{}, err
	}
	dir := filepath.Join(parent, fmt.Sprintf("%x-%x-%x", info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano()))
	// A copy that a power cut left short has another size.
	if have, err := os.Stat(filepath.Join(dir, "bin", "agentgate")); err != nil || have.Size() != info.Size() {
		if err := errors.Join(os.RemoveAll(parent), fill(dir)); err != nil {
			return Program{}, fmt.Errorf("cannot copy agentgate for sandboxes to run: %w", err)
		}
	}
	_, err = os.Stat(filepath.Join(dir, "lib"))
	return Program{Dir: dir, linked: err == nil}, nil
}

func fill(dir string) error {
	libraries, err := linkedLibraries()
	if err != nil {
		return err
	}
	for name, source := range libraries {
		if err := copyProgram(source, filepath.Join(dir, "lib", name)); err != nil {
			return err
		}
	}
	if len(libraries) > 0 {
		script := "#!/bin/sh\nexec " + strings.Join(Program{linked: true}.Command(Image{}), " ") + ` "$@"` + "\n"
		if err := writeProgram(filepath.Join(dir, path.Base(portableDir), "agentgate"), strings.NewReader(script)); err != nil {
			return err
		}
	}
	program, err := os.Open(self)
	if err != nil {
		return err
	}
	defer program.Close()
	return complete(dir, program)
}

// complete writes what every program's folder has, the executable last.
func complete(dir string, program io.Reader) error {
	if err := writeProgram(filepath.Join(dir, path.Base(wire.FetchScript)), strings.NewReader(fetchScript)); err != nil {
		return err
	}
	return writeProgram(filepath.Join(dir, "bin", "agentgate"), program)
}

// linkedLibraries returns the files that this process has loaded, by the names
// that a loader asks for. A static build has none.
func linkedLibraries() (map[string]string, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	libraries := map[string]string{}
	for line := range strings.Lines(string(maps)) {
		fields := strings.Fields(line)
		if len(fields) != 6 || !strings.Contains(fields[1], "x") || !strings.Contains(path.Base(fields[5]), ".so") {
			continue
		}
		file := fields[5]
		name, err := libraryName(file)
		if err != nil {
			return nil, err
		}
		libraries[name] = file
	}
	return libraries, nil
}

func libraryName(file string) (string, error) {
	if strings.HasPrefix(path.Base(file), "ld-") {
		return "loader", nil
	}
	library, err := elf.Open(file)
	if err != nil {
		return "", err
	}
	defer library.Close()
	names, err := library.DynString(elf.DT_SONAME)
	return append(names, path.Base(file))[0], err
}

func copyProgram(source, name string) error {
	f, err := os.Open(source)
	if err != nil {
		return err
	}
	defer f.Close()
	return writeProgram(name, f)
}

// writeProgram sets modes itself, as the umask might shut the task's user out.
func writeProgram(name string, content io.Reader) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.Chmod(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	err = f.Chmod(0o755)
	if err == nil {
		_, err = io.Copy(f, content)
	}
	return errors.Join(err, f.Close())
}
