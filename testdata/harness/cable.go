package harness

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
)

// A cable is a port of the loopback that leads to an engine, and that a script can pull.
type cable struct {
	listener net.Listener
	far      func() (net.Conn, error)
	running  sync.WaitGroup
	// sent counts the bytes on their way to the engine.
	sent atomic.Int64

	mu sync.Mutex
	// state is that of the last `link` command.
	state string
	// doomed, unless it is zero, is the count of sent bytes at which it is cut.
	doomed int64
	conns  []net.Conn
	// dead are the connections that were open while it was silent. They stay so.
	dead map[net.Conn]bool
}

func dialTCP(address string) func() (net.Conn, error) {
	return func() (net.Conn, error) { return net.Dial("tcp", address) }
}

func (s *script) layCable(far func() (net.Conn, error)) (address string, err error) {
	c := &cable{far: far, state: "up", dead: map[net.Conn]bool{}}
	if c.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return "", err
	}
	c.running.Go(func() {
		for {
			near, err := c.listener.Accept()
			if err != nil {
				return
			}
			c.running.Go(func() { c.join(near) })
		}
	})
	s.cable, s.last = c, append(s.last, c.remove)
	return c.listener.Addr().String(), nil
}

func (c *cable) join(near net.Conn) {
	far, err := c.far()
	if err != nil {
		near.Close()
		return
	}
	c.mu.Lock()
	c.conns = append(c.conns, near, far)
	c.enforce()
	c.mu.Unlock()
	c.running.Go(func() { c.carry(far, near, &c.sent) })
	c.carry(near, far, new(atomic.Int64))
}

// carry passes nothing on from a dead connection, not even its end.
func (c *cable) carry(to, from net.Conn, count *atomic.Int64) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		count.Add(int64(n))
		c.mu.Lock()
		if c.doomed > 0 && c.sent.Load() > c.doomed {
			c.state, c.doomed = "down", 0
			c.enforce()
		}
		dead := c.dead[from]
		c.mu.Unlock()
		if !dead {
			if _, failed := to.Write(buffer[:n]); failed != nil || err != nil {
				to.Close()
				return
			}
		} else if err != nil {
			return
		}
	}
}

// enforce needs c.mu.
func (c *cable) enforce() {
	for _, conn := range c.conns {
		switch c.state {
		case "down":
			conn.Close()
		case "silent":
			c.dead[conn] = true
		}
	}
}

func (c *cable) set(state string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = state
	c.enforce()
}

func (c *cable) remove() error {
	err := c.listener.Close()
	c.set("down")
	c.running.Wait()
	return err
}

// link changes the cable that `reach tls` or `reach ssh` laid.
func (s *script) link(args []string) {
	if s.cable == nil {
		s.Fatalf("only `reach tls` and `reach ssh` have a link")
	}
	var bytes int64
	if len(args) > 1 {
		var err error
		bytes, err = strconv.ParseInt(args[1], 10, 64)
		s.Check(err)
	}
	switch args[0] {
	case "up", "down", "silent":
		s.cable.set(args[0])
	case "drops-after":
		s.cable.mu.Lock()
		defer s.cable.mu.Unlock()
		s.cable.doomed = s.cable.sent.Load() + bytes
	case "carried-under":
		if sent := s.cable.sent.Swap(0); sent >= bytes {
			s.Fatalf("the link has carried %d bytes to the engine", sent)
		}
	default:
		s.Fatalf("a link cannot be %q", args[0])
	}
}
