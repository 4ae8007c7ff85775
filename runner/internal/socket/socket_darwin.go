package socket

import (
	"net"

	"golang.org/x/sys/unix"
)

func at[T any](dir string, open func(string, *net.UnixAddr) (T, error)) (T, error) {
	return byLink(dir, open)
}

func peerUser(fd int) (int, error) {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}
