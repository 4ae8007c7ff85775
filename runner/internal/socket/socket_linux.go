package socket

import (
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// at reaches the socket through a descriptor of its folder, because an address
// holds only 108 bytes and a folder's path may be longer.
func at[T any](dir string, open func(string, *net.UnixAddr) (T, error)) (T, error) {
	folder, err := os.Open(dir)
	if err != nil {
		var none T
		return none, err
	}
	defer folder.Close()
	return open("unix", &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
}

func peerUser(fd int) (int, error) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}
