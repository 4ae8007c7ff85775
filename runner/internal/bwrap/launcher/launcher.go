//go:build linux

// Package launcher prepares what bubblewrap cannot, and then becomes it.
//
// It plays its role from init, and imports little, so that it runs before the
// program's other packages are set up. That would be a fifth of a task's start.
package launcher

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// role is the argument that makes this program the launcher.
const role = "__launch"

// init runs on the main thread, and capabilities and version 1 cgroups each belong to a thread.
func init() {
	if len(os.Args) > 1 && os.Args[1] == role {
		fmt.Fprintln(os.Stderr, parse(os.Args[2:]).carryOut())
		os.Exit(1)
	}
}

// landing is covered, in the launcher's own mount namespace, with what it mounts for bubblewrap.
const landing = "/dev/shm"

// StagePoint is where bubblewrap finds the stage.
const StagePoint = landing + "/stage"

// Exposed returns where bubblewrap finds one of an order's Expose.
func Exposed(n int) string { return fmt.Sprintf("%s/%d", landing, n) }

// An Order is what the launcher does.
type Order struct {
	// Join are the files by which it enters cgroups.
	Join []string
	// Stage has the overlay's options. It is empty if bubblewrap mounts that.
	Stage string
	// Expose are paths that Become cannot reach. Both are for root.
	Expose []string
	// Become is the number of a user and of their group, or 0 to stay as it is.
	Become  int
	Command []string
}

// Args returns the arguments that make this program carry out the order.
func (o Order) Args() []string {
	args := []string{role, "stage", o.Stage, "become", strconv.Itoa(o.Become)}
	for _, door := range o.Join {
		args = append(args, "join", door)
	}
	for _, path := range o.Expose {
		args = append(args, "expose", path)
	}
	return append(append(args, "--"), o.Command...)
}

func parse(args []string) (o Order) {
	for ; len(args) > 1; args = args[2:] {
		switch args[0] {
		case "stage":
			o.Stage = args[1]
		case "become":
			o.Become, _ = strconv.Atoi(args[1]) // Args wrote it
		case "join":
			o.Join = append(o.Join, args[1])
		case "expose":
			o.Expose = append(o.Expose, args[1])
		case "--":
			o.Command = args[1:]
			return o
		}
	}
	return o
}

// Namespaces returns what the launcher needs in order to mount.
func (o Order) Namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if o.Stage == "" {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWNS
	if o.Become == 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		// An overlay copies files up with the rights of whoever mounted it.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_CHOWN}
	}
	return attr
}

// carryOut returns only if it fails.
func (o Order) carryOut() error {
	if len(o.Command) == 0 {
		return errors.New(role + " is for the supervisor to start")
	}
	for _, door := range o.Join {
		if err := os.WriteFile(door, []byte("0"), 0); err != nil {
			return fmt.Errorf("cannot join its cgroup: %w", err)
		}
	}
	syscall.Umask(0o022)
	if o.Stage != "" {
		if err := o.mount(); err != nil {
			return err
		}
	}
	if err := errors.Join(unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}), o.stepDown()); err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", o.Command[0], syscall.Exec(o.Command[0], o.Command, nil))
}

func (o Order) mount() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("cannot mount in a new namespace: %w", err)
	}
	// What is to be mounted may lie below the landing. So the overlay goes there
	// first, and is then opened with the rest before the landing is covered.
	var sources []*os.File
	for _, path := range o.Expose {
		source, err := os.OpenFile(path, unix.O_PATH, 0)
		if err != nil {
			return err
		}
		defer source.Close()
		sources = append(sources, source)
	}
	if err := unix.Mount("overlay", landing, "overlay", unix.MS_NOSUID|unix.MS_NODEV, o.Stage); err != nil {
		return fmt.Errorf("cannot mount the stage as an overlay: %w", err)
	}
	stage, err := os.OpenFile(landing, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := unix.Mount("tmpfs", landing, "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("cannot mount on %s: %w", landing, err)
	}
	err = bind(stage, StagePoint)
	for n, source := range sources {
		err = errors.Join(err, bind(source, Exposed(n)))
	}
	return err
}

func bind(source *os.File, target string) error {
	info, err := source.Stat()
	if err == nil && info.IsDir() {
		err = os.Mkdir(target, 0o755)
	} else if err == nil {
		err = os.WriteFile(target, nil, 0o644)
	}
	if err == nil {
		err = unix.Mount(fmt.Sprint("/proc/self/fd/", source.Fd()), target, "", unix.MS_BIND, "")
	}
	if err != nil {
		return fmt.Errorf("cannot show %s: %w", source.Name(), err)
	}
	return nil
}

// stepDown gives up root, or the capabilities that the launcher mounted with.
func (o Order) stepDown() error {
	if o.Become != 0 {
		return errors.Join(syscall.Setgroups(nil), syscall.Setgid(o.Become), syscall.Setuid(o.Become))
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}
