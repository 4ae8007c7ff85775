package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
)

// showRequested shows one of the policy's mounts. A relative one starts at the project.
func (f *finder) showRequested(given string) error {
	path := given
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = f.home + path[1:]
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(f.Project, path)
	}
	path = filepath.Clean(path)
	source, err := filepath.EvalSymlinks(path)
	if err != nil {
		return runner.Invalid.Errorf("the policy mounts %s, which cannot be found: %v", given, err).
			WithHint("create it, or take it out of mounts in the policy")
	}
	why := f.refusal(source)
	if why == "" {
		if socket := f.socketIn(source); socket != "" {
			why = "through the socket " + socket + " a task could act outside its sandbox"
		}
	}
	if why != "" {
		return runner.Invalid.Errorf("the policy cannot mount %s: %s", given, why).
			WithHint("under mounts in the policy, name only the folders that the task needs")
	}
	f.mount(source, path)
	f.guard(source)
	return nil
}

// socketIn looks for the sockets that the environment names, and for any other
// near the top of source. A read-only mount does not stop a connection.
func (f *finder) socketIn(source string) string {
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"} {
		path := strings.TrimPrefix(f.getenv(name), "unix://")
		if filepath.IsAbs(path) && hostfile.Within(realOrSame(path), source) {
			return path
		}
	}
	return holdsSocket(source, 200)
}

// holdsSocket searches so many folders, breadth first, and returns the first socket.
func holdsSocket(root string, folders int) string {
	if info, err := os.Lstat(root); err == nil && info.Mode().Type() == fs.ModeSocket {
		return root
	}
	for queue := []string{root}; len(queue) > 0 && folders > 0; queue, folders = queue[1:], folders-1 {
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			switch entry.Type() {
			case fs.ModeSocket:
				return filepath.Join(queue[0], entry.Name())
			case fs.ModeDir:
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
	return ""
}
