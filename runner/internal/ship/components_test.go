//go:build components

package ship

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentgate/store"
)

// certify writes a CA, and one certificate that serves both ends.
func (r *rig) certify() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.check(err)
	save := func(name, kind string, der []byte, err error) {
		r.check(err)
		r.write(name, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	from, to := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "the test's CA"}, NotBefore: from, NotAfter: to, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	save("ca.pem", "CERTIFICATE", der, err)
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "either end"}, NotBefore: from, NotAfter: to, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err = x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), key)
	save("cert.pem", "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	save("key.pem", "PRIVATE KEY", der, err)
}

// rsyslog starts the real one with this input. It writes what it parsed to the file got.
func (r *rig) rsyslog(input string) (process *os.Process, stop func()) {
	r.write("rsyslog.conf", strings.ReplaceAll(`
global(workDirectory="DIR" defaultNetstreamDriverCAFile="DIR/ca.pem" defaultNetstreamDriverCertFile="DIR/cert.pem" defaultNetstreamDriverKeyFile="DIR/key.pem")
template(name="parsed" type="string" string="%protocol-version% %syslogfacility% %syslogseverity-text% %app-name% %msgid% %msg%\n")
`+input+`
action(type="omfile" file="DIR/got" template="parsed")
`, "DIR", r.home))
	program, err := exec.LookPath("rsyslogd")
	if err != nil {
		program = "/usr/sbin/rsyslogd"
	}
	cmd := exec.Command(program, "-n", "-iNONE", "-f", filepath.Join(r.home, "rsyslog.conf"))
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	r.check(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	r.Cleanup(stop)
	return cmd.Process, stop
}

// parsed returns the lines that rsyslog has written, by the number of their record.
func (r *rig) parsed() map[int]string {
	text, _ := os.ReadFile(filepath.Join(r.home, "got"))
	lines := map[int]string{}
	for line := range strings.Lines(string(text)) {
		var m got
		if start := strings.Index(line, " {"); strings.Contains(line, " agentgate ") && strings.HasSuffix(line, "\n") {
			if err := json.Unmarshal([]byte(line[start+1:]), &m); err != nil {
				r.Fatalf("%s: %v", line, err)
			}
			lines[m.Seq] = line
		}
	}
	return lines
}

func TestRsyslog(t *testing.T) {
	const tcp = `module(load="imtcp" %s) input(type="imtcp" address="127.0.0.1" port="PORT")`
	for name, test := range map[string]struct {
		input    string
		settings []string
	}{
		"tcp":       {fmt.Sprintf(tcp, ""), []string{"syslog: tcp://127.0.0.1:PORT"}},
		"tcp-lines": {fmt.Sprintf(tcp, ""), []string{"syslog: tcp://127.0.0.1:PORT", "framing: lines"}},
		"tls": {
			fmt.Sprintf(tcp, `StreamDriver.Name="gtls" StreamDriver.Mode="1" StreamDriver.AuthMode="x509/certvalid"`),
			[]string{"syslog: tls://127.0.0.1:PORT", "ca: ca.pem", "cert: cert.pem", "key: key.pem"},
		},
		"udp":    {`module(load="imudp") input(type="imudp" address="127.0.0.1" port="PORT")`, []string{"syslog: udp://127.0.0.1:PORT"}},
		"dgram":  {`module(load="imuxsock" SysSock.Use="off") input(type="imuxsock" Socket="SOCKET" UseSpecialParser="off" ParseHostname="on")`, []string{"syslog: unix://SOCKET"}},
		"stream": {`module(load="imptcp") input(type="imptcp" path="SOCKET" unlink="on")`, []string{"syslog: unix://SOCKET"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.certify()
			spare, err := net.Listen("tcp", "127.0.0.1:0")
			r.check(err)
			_, port, _ := net.SplitHostPort(spare.Addr().String())
			spare.Close()
			fill := strings.NewReplacer("PORT", port, "SOCKET", filepath.Join(r.home, "s")).Replace
			r.add(store.Alert{Anomaly: "loop", Message: "café\n<13>1 forged \x1b[2J\xff"}, store.Notice{Text: store.Text(strings.Repeat("long", 9000))})

			// It is down at first.
			r.start(fill(strings.Join(test.settings, "\n    ")))
			r.awaitFailure("")
			process, stop := r.rsyslog(fill(test.input))
			r.await("three records", func() bool { return len(r.parsed()) == 3 })
			if lines := r.parsed(); !strings.HasPrefix(lines[2], `1 13 warning agentgate alert {"host":`) || !strings.Contains(lines[2], `café\n\u003c13\u003e1 forged \u001b[2J\udcff`) || !strings.Contains(lines[3], `"cut":true`) {
				t.Errorf("rsyslog wrote %v", lines)
			}
			if name == "udp" || name == "dgram" {
				return
			}

			// It freezes, so that its kernel takes records that it never reads, and dies.
			r.awaitDelivery()
			r.check(process.Signal(syscall.SIGSTOP))
			r.pace.answer = 300 * time.Millisecond
			r.restart()
			r.notices(700)
			r.awaitFailure("did not take a batch")
			stop()
			r.pace = quick
			r.restart()
			r.rsyslog(fill(test.input))
			r.await("every record", func() bool { return len(r.parsed()) == 703 })
			r.awaitDelivery()

			if name == "tls" {
				r.start(fill(test.settings[0]), "ca: ca.pem")
				r.notices(1)
				if r.awaitFailure(""); r.state().Behind != 1 {
					t.Errorf("with no certificate of its own: %+v", r.state())
				}
			}
		})
	}
}

func TestPromtool(t *testing.T) {
	r := newRig(t)
	c := r.collector(never)
	c.Start()
	r.start("http: " + c.URL + "\nmetrics: 0")
	r.add(store.Ended{State: store.Done})
	_, text := r.scrape("")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	if out, err := lint.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("promtool: %v: %s\n%s", err, out, text)
	}

	manual, err := os.ReadFile("../../../docs/reference/forwarding.md")
	r.check(err)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); words[1] == "TYPE" && !strings.Contains(string(manual), "`"+words[2]+"`") {
			t.Errorf("the manual lacks %s", words[2])
		}
	}
}
