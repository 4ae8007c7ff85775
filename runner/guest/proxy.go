//go:build linux

package guest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"agentgate/boundary/gateway"
	"agentgate/runner/internal/wire"
)

// openNetwork listens on the sandbox's loopback. What is to leave goes to the
// supervisor as it is, so nothing is decided here.
func (g *guest) openNetwork(n wire.Network) error {
	if n.Proxy == 0 {
		return nil
	}
	if err := g.carry("127.0.0.1", n.Proxy, 0); err != nil {
		return fmt.Errorf("the sandbox's proxy cannot listen: %w", err)
	}
	g.proxyPort.Store(int64(n.Proxy))
	for _, port := range n.Services {
		if err := g.carry("127.0.0.1", port, port); err != nil {
			return fmt.Errorf("the service on port %d cannot be brought into the sandbox: %w", port, cause(err))
		}
		_ = g.carry("::1", port, port) // many a sandbox has no IPv6
	}
	if n.Hooks {
		if err := g.listenForHooks(); err != nil {
			return err
		}
	}
	if len(n.CAs) == 0 {
		return nil
	}
	all := append(append(gateway.SystemCAs(), '\n'), n.CAs...)
	return errors.Join(os.WriteFile(wire.ExtraCAsFile, n.CAs, 0o444), os.WriteFile(wire.AllCAsFile, all, 0o444))
}

func (g *guest) carry(host string, port, service int) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return err
	}
	go acceptEach(listener, func(accepted net.Conn) {
		defer accepted.Close()
		var client wire.Duplex = accepted.(*net.TCPConn)
		if service == 0 {
			if client = keepLocal(client); client == nil {
				return
			}
		}
		conn, err := g.dial()
		if err != nil {
			return
		}
		defer conn.Close()
		if conn.Begin(wire.OpConnect, service) == nil {
			wire.Splice(client, conn.Tunnel())
		}
	})
	return nil
}

// acceptEach serves a listener for as long as the guest runs.
func acceptEach(listener net.Listener, serve func(net.Conn)) {
	for {
		if conn, err := listener.Accept(); err == nil {
			go serve(conn)
		} else {
			time.Sleep(100 * time.Millisecond) // out of descriptors, until some calls end
		}
	}
}

// forward joins the operator to a server in the sandbox.
func (g *guest) forward(conn *wire.Conn) error {
	var port int
	if err := conn.Receive(&port); err != nil {
		return err
	}
	if int64(port) == g.proxyPort.Load() {
		return fmt.Errorf("port %d is the sandbox's proxy", port)
	}
	server := dialLoopback(strconv.Itoa(port))
	if server == nil {
		return fmt.Errorf("nothing listens on port %d in the sandbox", port)
	}
	defer server.Close()
	if err := conn.Send(wire.None{}); err != nil {
		return err
	}
	wire.Splice(server, conn.Tunnel())
	return nil
}
