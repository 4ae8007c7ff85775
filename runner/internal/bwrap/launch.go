package bwrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
	"agentgate/store"
)

// landing is covered, in the launcher's own mount namespace, with what it mounts for bubblewrap.
const (
	landing    = "/dev/shm"
	stagePoint = landing + "/stage"
)

// An order is what the launcher does before it becomes bubblewrap.
type order struct {
	// Join are the doors of cgroups.
	Join store.Words
	// Stage is empty if bubblewrap mounts that. Otherwise it is the overlay's options.
	Stage store.Text
	// Expose and Become are set under root.
	Expose  store.Words
	Become  *sandbox.User
	Command store.Words
}

// namespaces returns what the launcher needs in order to mount.
func (o order) namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if o.Stage == "" {
		return attr
	}
	attr.Cloneflags = unix.CLONE_NEWNS
	if o.Become == nil {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		// An overlay copies files up with the rights of whoever mounted it.
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_CHOWN}
	}
	return attr
}

// launch carries out the order on its descriptor. It returns only if it fails.
func launch() error {
	var o order
	source := os.NewFile(orderFD, "order")
	if err := errors.Join(json.NewDecoder(source).Decode(&o), source.Close()); err != nil {
		return err
	}
	for _, door := range o.Join {
		if err := writeSetting(door, "0"); err != nil {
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

func (o order) mount() error {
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
	if err := unix.Mount("overlay", landing, "overlay", unix.MS_NOSUID|unix.MS_NODEV, string(o.Stage)); err != nil {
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
	err = bind(stage, stagePoint)
	for n, source := range sources {
		err = errors.Join(err, bind(source, exposed(n)))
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
func (o order) stepDown() error {
	if o.Become != nil {
		return errors.Join(syscall.Setgroups(nil), syscall.Setgid(o.Become.GID), syscall.Setuid(o.Become.UID))
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

// overlayOptions spells out what a kernel's defaults can have otherwise. Only
// root may have redirect_dir, without which the guest has to help rename a folder.
func overlayOptions(layers sandbox.Layers, root bool) store.Text {
	marks := "userxattr"
	if root {
		marks = "redirect_dir=on"
	}
	return store.Text(layers.MountOptions() + ",index=off,metacopy=off," + marks)
}
