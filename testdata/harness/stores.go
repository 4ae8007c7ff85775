package harness

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// WithComponents reports whether the test was built with the tag components, which
// asks for the scripts that need other projects' servers.
func WithComponents() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && slices.Contains(strings.Split(s.Value, ","), "components")
	})
}

// store starts a real server on loopback, with made-up keys, and sets the
// variables that reach it. It is ended after the script's supervisor.
func (s *script) store(args []string) {
	path, err := s.rig.stores()
	s.Check(err)
	s.Setenv("PATH", s.Getenv("PATH")+":"+path)
	// Its folder is short, as it holds sockets, and open to a server that is not root.
	dir, err := os.MkdirTemp("", "store")
	s.Check(err)
	d := &daemons{script: s, dir: dir, path: path + ":/usr/bin:/bin"}
	s.last = append(s.last, d.stop)
	start := map[string]func(){"postgres": d.postgres, "vault": d.vault, "minio": d.minio, "keyring": d.keyring}[args[0]]
	if start == nil {
		s.Fatalf("there is no store %s", args[0])
	}
	start()
}

func findStores(checkout string) (string, error) {
	cmd := exec.Command(filepath.Join(checkout, ".ci", "secret-stores"))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}

// daemons are the processes of one store. They get no variable but those named here.
type daemons struct {
	*script
	dir, path string
	as        *syscall.Credential
	stops     []func()
}

func (d *daemons) prepare(words ...string) *exec.Cmd {
	cmd := exec.Command("/usr/bin/env", words...)
	cmd.Dir, cmd.Env = d.dir, []string{"PATH=" + d.path, "HOME=" + d.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.as}
	return cmd
}

func (d *daemons) serve(cmd *exec.Cmd, ready func() bool) {
	log, err := os.Create(filepath.Join(d.dir, "log"))
	d.Check(err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	d.Check(cmd.Start())
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		_ = cmd.Wait() // it ends by a signal
	}()
	d.stops = append(d.stops, func() {
		// This lets PostgreSQL end its children, and ends the others at once.
		_ = cmd.Process.Signal(syscall.SIGQUIT)
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		<-running.Done()
	})
	if !await(func() bool { return ready() || running.Err() != nil }) || running.Err() != nil {
		d.Fatalf("%s did not start:\n%s", cmd, d.ReadFile(log.Name()))
	}
}

func (d *daemons) stop() error {
	for _, stop := range d.stops {
		stop()
	}
	return os.RemoveAll(d.dir)
}

func (d *daemons) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.Check(err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func healthy(url string) func() bool {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return func() bool {
		reply, err := client.Get(url)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}
}

// postgres takes a password over TCP. $ADMIN is an address for psql that needs none.
func (d *daemons) postgres() {
	const nobody = 65534
	if os.Getuid() == 0 {
		d.as = &syscall.Credential{Uid: nobody, Gid: nobody}
		d.Check(os.Chown(d.dir, nobody, nobody))
	}
	if out, err := d.prepare("initdb", "-D", "data", "-U", "admin", "--auth-local=trust", "--auth-host=scram-sha-256", "--no-sync", "--locale=C").CombinedOutput(); err != nil {
		d.Fatalf("initdb: %v\n%s", err, out)
	}
	port := d.freePort()
	d.serve(d.prepare("postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", d.dir), func() bool {
		return d.prepare("pg_isready", "-h", d.dir, "-p", port, "-U", "admin").Run() == nil
	})
	d.Setenv("DBPORT", port)
	d.Setenv("ADMIN", fmt.Sprintf("host=%s port=%s user=admin dbname=postgres", d.dir, port))
}

func (d *daemons) vault() {
	const token = "made-up-root-token"
	address := "127.0.0.1:" + d.freePort()
	ready := healthy("http://" + address + "/v1/sys/health")
	d.serve(d.prepare("vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id="+token, "-dev-listen-address="+address), func() bool {
		log, _ := os.ReadFile(filepath.Join(d.dir, "log"))
		return strings.Contains(string(log), "Root Token") && ready()
	})
	d.Setenv("VAULT_ADDR", "http://"+address)
	d.Setenv("VAULT_TOKEN", token)
}

func (d *daemons) minio() {
	const user, password = "madeupadmin", "made-up-minio-password"
	port := d.freePort()
	d.serve(d.prepare("MINIO_ROOT_USER="+user, "MINIO_ROOT_PASSWORD="+password, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=on",
		"minio", "server", "--quiet", "--address", "127.0.0.1:"+port, "data"), healthy("http://127.0.0.1:"+port+"/minio/health/cluster"))
	d.Setenv("S3PORT", port)
	d.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:"+port)
	d.Setenv("AWS_ACCESS_KEY_ID", user)
	d.Setenv("AWS_SECRET_ACCESS_KEY", password)
}

// keyring is GNOME's, unlocked, on a bus of its own that can start no service.
func (d *daemons) keyring() {
	bus := "unix:path=" + filepath.Join(d.dir, "bus")
	d.Check(os.WriteFile(filepath.Join(d.dir, "bus.conf"), []byte(`<busconfig><type>session</type><listen>`+bus+`</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o644))
	d.serve(d.prepare("dbus-daemon", "--nofork", "--config-file=bus.conf"), func() bool {
		_, err := os.Stat(filepath.Join(d.dir, "bus"))
		return err == nil
	})
	session := "DBUS_SESSION_BUS_ADDRESS=" + bus
	keyring := d.prepare(session, "XDG_RUNTIME_DIR="+d.dir, "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("made-up-password")
	d.serve(keyring, func() bool { return d.prepare(session, "secret-tool", "search", "no", "such").Run() == nil })
	d.Setenv("DBUS_SESSION_BUS_ADDRESS", bus)
}
