package ship

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"
)

// acknowledged waits until the peer's kernel has taken all that was written. A
// peer that hung up before the bytes came seems to have closed in order, until
// its reset arrives.
func acknowledged(ctx context.Context, conn net.Conn) error {
	for {
		left, err := ask(conn, unacknowledged)
		if err = errors.Join(err, socketFault(conn)); err != nil || left == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// socketFault returns the error that has come since the last call on conn, if any.
func socketFault(conn net.Conn) error {
	fault, err := ask(conn, func(fd int) (int, error) { return syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ERROR) })
	if err == nil && fault != 0 {
		err = syscall.Errno(fault)
	}
	return err
}

func ask(conn net.Conn, question func(fd int) (int, error)) (answer int, err error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { answer, err = question(int(fd)) })
	return answer, errors.Join(closed, err)
}
