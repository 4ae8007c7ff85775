package ship

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"

	"agentgate/store"
)

// A syslog sends records as RFC 5424 messages.
//
// The protocol has no acknowledgement, and a write succeeds long before anybody
// reads it. So each batch has a connection of its own, and counts as delivered
// once the receiver has read to the end and closed its side in order.
type syslog struct {
	receiver
	sessions tls.ClientSessionCache
}

func (s *syslog) encode(m message) ([]byte, error) {
	head := fmt.Sprintf("<%d>1 %s %s agentgate - %s - ", s.facility*8+severity(m.Record),
		m.Time.UTC().Format("2006-01-02T15:04:05.000000Z"), token(m.Host, 255), token(string(m.Type), 32))
	body, err := m.encode(s.maxMessage - len(head))
	return append([]byte(head), body...), err
}

// token makes a field of the header, which holds only visible ASCII.
func token(text string, most int) string {
	text = strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return '_'
		}
		return r
	}, text)
	return cmp.Or(text[:min(len(text), most)], "-")
}

func severity(r store.Record) int {
	const warning, notice, informational = 4, 5, 6
	switch e := r.Event.(type) {
	case store.Alert:
		return warning
	case store.Judged:
		if e.Verdict == store.Deny {
			return warning
		}
	case store.Proposed, store.Decision, store.Undo, store.Trusted, store.Revoked:
		return notice
	}
	return informational
}

func (s *syslog) send(ctx context.Context, messages [][]byte) error {
	raw, datagrams, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer raw.Close()
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	if datagrams {
		for _, m := range messages {
			if _, err := raw.Write(m); err != nil {
				return err
			}
		}
		return socketFault(raw)
	}
	conn := raw
	if s.address.Scheme == "tls" {
		config, err := s.tlsConfig()
		if err != nil {
			return err
		}
		config.ServerName, config.ClientSessionCache = s.address.Hostname(), s.sessions
		conn = tls.Client(raw, config)
	}
	if _, err := conn.Write(s.frame(messages)); err != nil {
		return err
	}
	if err := conn.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
		return err
	}
	if said, err := io.Copy(io.Discard, io.LimitReader(conn, 1)); err != nil {
		return err
	} else if said > 0 {
		return errors.New("the receiver answered, which no syslog server does; check the port, and whether it wants tls://")
	}
	return acknowledged(ctx, raw)
}

func (s *syslog) dial(ctx context.Context) (conn net.Conn, datagrams bool, err error) {
	var dialer net.Dialer
	switch s.address.Scheme {
	case "udp":
		conn, err = dialer.DialContext(ctx, "udp", s.address.Host)
		return conn, true, err
	case "unix":
		if conn, err = dialer.DialContext(ctx, "unixgram", s.address.Path); !errors.Is(err, syscall.EPROTOTYPE) {
			return conn, true, err
		}
		conn, err = dialer.DialContext(ctx, "unix", s.address.Path)
	default:
		conn, err = dialer.DialContext(ctx, "tcp", s.address.Host)
	}
	return conn, false, err
}

// frame parts messages as RFC 6587 does. JSON holds no line feed.
func (s *syslog) frame(messages [][]byte) (stream []byte) {
	for _, m := range messages {
		if s.lines {
			stream = append(append(stream, m...), '\n')
		} else {
			stream = append(append(strconv.AppendInt(stream, int64(len(m)), 10), ' '), m...)
		}
	}
	return stream
}
