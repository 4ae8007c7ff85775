package socket

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALinkReachesASocketOfAnyPath(t *testing.T) {
	for _, folder := range []string{"s", strings.Repeat("long", 50)} {
		dir := filepath.Join(t.TempDir(), folder)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		listener, err := byLink(dir, net.ListenUnix)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		conn, err := byLink(dir, func(network string, to *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix(network, nil, to) })
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if err := CheckPeer(conn); err != nil || !Exists(dir) {
			t.Errorf("the peer: %v; the socket is in its folder: %v", err, Exists(dir))
		}
		if address := listener.Addr().String(); folder != "s" {
			if _, err := os.Lstat(filepath.Dir(filepath.Dir(address))); err == nil {
				t.Errorf("the way to %s is left behind", address)
			}
		}
	}
}
