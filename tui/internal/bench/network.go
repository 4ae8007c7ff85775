package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentgate/boundary/gateway"
	"agentgate/boundary/policy"
	"agentgate/runner"
)

const (
	downloadBytes = 500_000_000
	requests      = 2000
)

// A site is a server on the host's loopback, whose path says how many bytes to send.
type site struct{ plain, secure string }

func (r *rig) site() (site, error) {
	ca, err := gateway.NewAuthority()
	if err != nil {
		return site{}, err
	}
	cert, err := ca.Issue(policy.OperatorHost)
	if err != nil {
		return site{}, err
	}
	zeros := make([]byte, mebibyte)
	serve := http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		left, err := strconv.Atoi(q.URL.Path[1:])
		w.Header().Set("Content-Length", strconv.Itoa(left))
		for ; left > 0 && err == nil; left -= len(zeros) {
			_, err = w.Write(zeros[:min(left, len(zeros))])
		}
	})
	plain, secure := httptest.NewServer(serve), httptest.NewUnstartedServer(serve)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{*cert}}
	secure.StartTLS()
	r.onClose(func() error {
		for _, server := range []*httptest.Server{plain, secure} {
			server.CloseClientConnections()
			server.Close()
		}
		return nil
	})
	r.env = append(r.env, "SSL_CERT_FILE="+r.path("ca.pem"))
	address := func(s *httptest.Server) string {
		return fmt.Sprint(policy.OperatorHost, ":", s.Listener.Addr().(*net.TCPAddr).Port)
	}
	return site{address(plain), address(secure)}, errors.Join(r.write("ca.pem", string(ca.PEM())), r.project("project", 1))
}

func (s site) policy(suffix string) string {
	return fmt.Sprintf("network: {allow: [%q, %q]}\nlimits: {network_requests_per_minute: 1000000}\nexec: {ask: [uname]}", s.plain+suffix, s.secure+suffix)
}

// measureNetwork holds the gateway against the engine's own stream, which is what it runs over.
func measureNetwork(r *rig) ([]figure, error) {
	s, err := r.site()
	if err != nil {
		return nil, err
	}
	var all []figure
	for _, measure := range []func(site) ([]figure, error){r.downloads, r.smallRequests, r.underLoad} {
		figures, err := measure(s)
		if err != nil {
			return nil, err
		}
		all = append(all, figures...)
	}
	return all, nil
}

func (r *rig) downloads(s site) ([]figure, error) {
	ways := [][3]string{{"plain HTTP", "http://" + s.plain, ""}, {"TLS passed through", "https://" + s.secure, ""}, {"TLS opened", "https://" + s.secure, "/**"}}
	var trials []trial
	for i, way := range ways {
		w, err := r.worker("project", fmt.Sprint("download", i), s.policy(way[2]), fmt.Sprintf("curl -fsS -o /dev/null %s/%d || exit; echo", way[1], downloadBytes))
		if err != nil {
			return nil, err
		}
		trials = append(trials, w.work)
	}
	baseline, err := r.dockerCat("download0")
	if err != nil {
		return nil, err
	}
	supervisor, err := r.supervisor()
	if err != nil {
		return nil, err
	}
	before, beforeErr := supervisor.resident()
	times, err := interleave(r.rounds(5), append(trials, baseline)...)
	peak, peakErr := supervisor.peak()
	if err := errors.Join(beforeErr, err, peakErr); err != nil {
		return nil, err
	}
	var figures []figure
	for i, way := range ways {
		figures = append(figures, relative("A 500 MB download, "+way[0], times[i].median(), "`docker exec -i cat`", times[len(ways)].median(), 2))
	}
	return append(figures, memory("The supervisor's growth over those downloads", peak-before, 32*mebibyte)), nil
}

// dockerCat sends as many bytes into a container like a task's.
func (r *rig) dockerCat(task string) (trial, error) {
	args, err := r.dockerRun(task)
	if err != nil {
		return nil, err
	}
	// The container ends with its input, and so with this process.
	holder := r.command("", "docker", slices.Concat(args[:1], []string{"-i", "--cidfile", r.path("container")}, args[1:], []string{"cat"})...)
	in, inErr := holder.StdinPipe()
	out, outErr := holder.StdoutPipe()
	if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
		return nil, err
	}
	r.onClose(func() error { in.Close(); return holder.Wait() })
	_, inErr = io.WriteString(in, "\n")
	_, outErr = out.Read(make([]byte, 1))
	id, err := os.ReadFile(r.path("container"))
	feed := fmt.Sprintf(`head -c %d /dev/zero | docker exec -i "$0" sh -c 'cat >/dev/null'`, downloadBytes)
	return func() (time.Duration, error) { return r.time("", "sh", "-c", feed, string(id)) }, errors.Join(inErr, outErr, err)
}

func (r *rig) smallRequests(s site) ([]figure, error) {
	urls := fmt.Sprintf("http://%s/1?[1-%d]", s.plain, requests)
	w, err := r.worker("project", "small", s.policy("/**"), fmt.Sprintf("curl -fsS '%s' >/dev/null || exit; echo", urls))
	if err != nil {
		return nil, err
	}
	times, err := interleave(r.rounds(5), w.work, func() (time.Duration, error) {
		return r.time("", "curl", "-fsS", strings.Replace(urls, policy.OperatorHost, "127.0.0.1", 1))
	})
	if err != nil {
		return nil, err
	}
	added := within("What the gateway adds to a request on an open connection", (times[0].median()-times[1].median())/requests, time.Millisecond)
	added.baseline = "from the host: " + duration(times[1].median()/requests)
	return []figure{added}, nil
}

// underLoad times a task that downloads without end over the stream that its input and requests share.
func (r *rig) underLoad(s site) ([]figure, error) {
	bulk := fmt.Sprintf(`[ "$bulk" ] || { curl -s -o /dev/null http://%s/%d & bulk=$!; }; kill -0 $bulk || exit`, s.plain, 1<<50)
	echo, err := r.worker("project", "echo", s.policy(""), bulk+"; echo")
	if err != nil {
		return nil, err
	}
	keys, err := interleave(r.rounds(1000), echo.work)
	if err := errors.Join(err, r.settle()); err != nil {
		return nil, err
	}
	held, err := r.worker("project", "held", s.policy(""), bulk+"; uname")
	if err != nil {
		return nil, err
	}
	decisions, err := interleave(r.rounds(51), func() (time.Duration, error) {
		if err := held.begin(); err != nil {
			return 0, err
		}
		p, err := r.pending(1)
		if err != nil {
			return 0, err
		}
		return timed(func() error {
			if _, err := r.client.Approve(r.ctx, runner.Approval{Proposal: p.ID}); err != nil {
				return err
			}
			return held.done()
		})
	})
	if err := errors.Join(err, r.settle()); err != nil {
		return nil, err
	}
	return []figure{
		within("During a task's download: a key to its echo, p99", keys[0].percentile(99), 16*time.Millisecond),
		within("During a task's download: an approval to its going on", decisions[0].median(), 50*time.Millisecond),
	}, nil
}
