package gateway_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestLargeHeadsShareOneBound(t *testing.T) {
	const fit = 20 // of this size, in 4 MiB
	large := "GET http://a.example/ HTTP/1.1\r\nHost: a.example\r\nA: " + strings.Repeat("a", 210_000) + "\r\n\r\n"
	arrived, release := make(chan bool, 3*fit), make(chan bool)
	r := newRig(t, "network: {default: allow}", func(_ http.ResponseWriter, q *http.Request) {
		if q.Header.Get("A") != "" {
			arrived <- true
			<-release
		}
	})
	defer close(release)
	for range fit {
		r.send(large)
		<-arrived
	}
	extra := r.send("")
	_, _ = extra.Write([]byte(large)) // it is cut short
	r.entry("4 MiB")
	r.get("http://a.example/", "200")
}

func TestAHeadCountsOnlyWhileItsRequestIsOpen(t *testing.T) {
	conn := newRig(t, "network: {default: allow}", nil).send("")
	for range 30 {
		has(t, replyOn(conn, "GET http://a.example/ HTTP/1.1\r\nHost: a.example\r\nA: "+strings.Repeat("a", 210_000)+"\r\n\r\n"), "200")
	}
}
