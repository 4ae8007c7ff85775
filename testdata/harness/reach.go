package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A fleet is the engines that scripts share beside the usual one. Each is started by the first to need it.
type fleet struct {
	mu      sync.Mutex
	started map[string]func() (*member, error)
	dirs    []string
}

// A member has its socket, keys and log in dir.
type member struct {
	*engine
	dir string
}

// engineKinds names what `reach` takes.
const engineKinds = "blind|tls|ssh|foreign|rootless|podman|podman-rootless"

// get starts an engine with the arguments of .ci/engines, or returns the one that has them.
func (f *fleet) get(checkout, kind string, hidden ...string) (*member, error) {
	key := fmt.Sprint(kind, hidden)
	f.mu.Lock()
	if f.started == nil {
		f.started = map[string]func() (*member, error){}
	}
	if f.started[key] == nil {
		f.started[key] = sync.OnceValues(func() (*member, error) { return f.start(checkout, kind, hidden) })
	}
	start := f.started[key]
	f.mu.Unlock()
	return start()
}

func (f *fleet) start(checkout, kind string, hidden []string) (*member, error) {
	dir, err := os.MkdirTemp("/tmp", "engine") // short, as it holds sockets
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.dirs = append(f.dirs, dir)
	f.mu.Unlock()
	if kind == "docker" {
		err = writeTLSKeys(dir, filepath.Join(dir, "client"))
	}
	if err == nil {
		err = enginesScript(checkout, append([]string{"start", kind, dir}, hidden...)...)
	}
	if err != nil {
		return nil, err
	}
	e, err := connect(context.Background(), "unix://"+filepath.Join(dir, "docker.sock"))
	return &member{e, dir}, err
}

func (f *fleet) stop(checkout string) (err error) {
	for _, dir := range f.dirs {
		err = errors.Join(err, enginesScript(checkout, "stop", dir))
	}
	return err
}

func enginesScript(checkout string, args ...string) error {
	cmd := exec.Command(filepath.Join(checkout, ".ci", "engines"), args...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// reachEngine is the command that points a script at another engine.
func (s *script) reachEngine(args []string) { s.Check(s.reach(args[0], s.Getenv, s.Setenv)) }

// reach sets the variables that lead to an engine, and $SOCKET to a way there
// that no `link` command touches. The script's end looks in the engine before it too.
func (s *script) reach(kind string, getenv func(string) string, setenv func(name, value string)) (err error) {
	var m *member
	switch works := filepath.Dir(s.work); kind {
	case "blind", "tls", "ssh":
		m, err = s.rig.fleet.get(s.rig.checkout, "docker", works)
	case "foreign":
		m, err = s.rig.fleet.get(s.rig.checkout, "docker", works, "/usr")
	case "rootless", "podman", "podman-rootless":
		m, err = s.rig.fleet.get(s.rig.checkout, kind)
	default:
		err = fmt.Errorf("there is no engine %q, only %s", kind, engineKinds)
	}
	if err != nil {
		return err
	}
	s.left, s.engine = append(s.left, s.engine), m.engine
	vars := map[string]string{"DOCKER_HOST": m.endpoint, "SOCKET": m.endpoint, "DOCKER_TLS_VERIFY": "", "DOCKER_CERT_PATH": ""}
	switch kind {
	case "tls":
		err = s.overTLS(m, vars)
	case "ssh":
		err = s.overSSH(m, vars)
		vars["PATH"] = filepath.Join(s.work, "ssh", "bin") + ":" + getenv("PATH")
	}
	for name, value := range vars {
		setenv(name, value)
	}
	return err
}

func (s *script) overTLS(m *member, vars map[string]string) error {
	port, err := os.ReadFile(filepath.Join(m.dir, "port"))
	if err != nil {
		return err
	}
	address, err := s.layCable(dialTCP("127.0.0.1:" + strings.TrimSpace(string(port))))
	vars["DOCKER_HOST"], vars["DOCKER_TLS_VERIFY"], vars["DOCKER_CERT_PATH"] = "tcp://"+address, "1", filepath.Join(m.dir, "client")
	vars["WRONG_KEYS"] = filepath.Join(s.work, "wrong-keys")
	return errors.Join(err, writeTLSKeys(vars["WRONG_KEYS"], vars["WRONG_KEYS"]))
}
