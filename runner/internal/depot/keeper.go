package depot

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/hashicorp/yamux"

	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Main keeps the depot at [Dir] until the supervisor hangs up, and returns an
// exit code. It deletes every copy of this program but the one named.
func Main(program string) int {
	syscall.Umask(0)
	others, _ := os.ReadDir(filepath.Join(Dir, Programs)) // it is running from there
	for _, other := range others {
		if other.Name() != program {
			_ = os.RemoveAll(filepath.Join(Dir, Programs, other.Name())) // the next keeper tries again
		}
	}
	if err := serve(Dir, struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// serve returns once every call has put its files in order.
func serve(dir string, stream io.ReadWriteCloser) error {
	s, err := openShelves(dir)
	if err != nil {
		return err
	}
	config := wire.MuxConfig()
	config.MaxStreamWindowSize = 8 << 20 // a far engine would wait on less
	session, err := yamux.Server(wire.WholeFrames(stream), config)
	if err != nil {
		return err
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return nil // the supervisor has hung up, which is how a keeper ends
		}
		calls.Go(func() {
			conn := wire.New(stream, wire.FromOperator)
			defer conn.Close()
			if err := s.answer(conn); err != nil {
				_ = conn.Fail(wire.RemoteError{Message: store.Text(err.Error())}) // nobody else could be told
			}
		})
	}
}

func (s *shelves) answer(conn *wire.Conn) error {
	var op wire.Op
	if err := conn.Receive(&op); err != nil {
		return err
	}
	switch op {
	case opBoot:
		return reply(conn, func(wire.None) (string, error) { return s.boot, nil })
	case opOpen:
		return reply(conn, s.open)
	case opHold:
		var asked holdRequest
		err := reply(conn, func(r holdRequest) (holdReply, error) {
			asked = r
			return s.hold(conn, r)
		})
		if err == nil {
			s.makeSpare(asked)
		}
		return err
	case opSize:
		return reply(conn, func(stage string) (int64, error) { return s.layers(stage).Size(context.Background()), nil })
	case opRoom:
		return reply(conn, func(wire.None) (int64, error) {
			var disk syscall.Statfs_t
			err := syscall.Statfs(s.dir, &disk)
			return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // its type differs on a Mac
		})
	case opStages:
		return reply(conn, func(wire.None) ([]string, error) { return names(filepath.Join(s.dir, "stages")) })
	case opDiscard:
		return reply(conn, func(stages []string) (wire.None, error) { return wire.None{}, s.discard(stages) })
	case opReadDir:
		return s.readDir(conn)
	default:
		return fmt.Errorf("there is no call %q", op)
	}
}

func reply[Request, Reply any](conn *wire.Conn, do func(Request) (Reply, error)) error {
	var request Request
	if err := conn.Receive(&request); err != nil {
		return err
	}
	result, err := do(request)
	if err != nil {
		return err
	}
	return conn.Send(result)
}

func (s *shelves) layers(stage string) sandbox.Layers {
	return sandbox.Layers{Dir: filepath.Join(s.dir, StagePath(stage))}
}

// readDir reads what a task is writing, so it leaves the upper layer by no link
// and waits for no FIFO.
func (s *shelves) readDir(conn *wire.Conn) error {
	const most = 1_000_000
	var r readRequest
	if err := conn.Receive(&r); err != nil {
		return err
	}
	upper, err := os.OpenRoot(s.layers(r.Stage).Upper())
	if err != nil {
		return err
	}
	defer upper.Close()
	folder, err := upper.OpenFile(filepath.Clean(string(r.Folder)), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(most) // an empty one gives an error too
	var found listing
	for _, e := range entries {
		found = append(found, entry{path: e.Name(), mode: e.Type()})
	}
	return conn.SendData(bytes.NewReader(found.encode()))
}
