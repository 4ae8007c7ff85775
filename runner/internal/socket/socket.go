// Package socket is the supervisor's unix socket, which only its owner can use.
package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const name = "supervisor.sock"

// Listen replaces the socket in dir. The caller must hold the supervisor's lock.
func Listen(dir string) (*net.UnixListener, error) {
	if err := Remove(dir); err != nil {
		return nil, err
	}
	listener, err := at(dir, net.ListenUnix)
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // its address is no longer a path
	return listener, os.Chmod(filepath.Join(dir, name), 0o600)
}

// Exists reports whether dir has a socket.
func Exists(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Remove deletes the socket in dir, if there is one.
func Remove(dir string) error {
	if err := os.Remove(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Dial connects to the socket in dir, if its listener is this same user.
func Dial(dir string) (*net.UnixConn, error) {
	conn, err := at(dir, func(network string, address *net.UnixAddr) (*net.UnixConn, error) {
		return net.DialUnix(network, nil, address)
	})
	if err != nil {
		return nil, err
	}
	if err := CheckPeer(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// CheckPeer fails unless the other end belongs to this process's user.
func CheckPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer int
	controlErr := raw.Control(func(fd uintptr) { peer, err = peerUser(int(fd)) })
	if err := errors.Join(controlErr, err); err != nil {
		return err
	}
	if peer != os.Getuid() {
		return fmt.Errorf("the other end of the supervisor's socket is user %d, and this is user %d", peer, os.Getuid())
	}
	return nil
}
