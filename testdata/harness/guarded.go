package harness

import (
	"compress/gzip"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// guarded starts two HTTPS servers on loopback, at $GUARDED and $OTHER, that know
// a token and give it back in every way that they can. $SSL_CERT_FILE trusts them.
func (s *script) guarded(args []string) {
	git, err := exec.LookPath("git")
	s.Check(err)
	g := guard{token: args[0], log: filepath.Join(s.work, "served"), git: &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/git", Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(s.work, "git"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=olive"},
	}}
	certificate := s.selfSigned()
	for _, name := range []string{"GUARDED", "OTHER"} {
		server := httptest.NewUnstartedServer(g)
		server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
		server.StartTLS()
		s.last = append(s.last, func() error { server.Close(); return nil })
		s.Setenv(name, strings.Replace(server.URL, "https://127.0.0.1", "host.agentgate.internal", 1))
	}
}

func (s *script) selfSigned() tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Check(err)
	template := &x509.Certificate{DNSNames: []string{"host.agentgate.internal"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "guarded"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.Check(err)
	name := filepath.Join(s.work, "guarded.pem")
	s.Check(os.WriteFile(name, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644))
	s.Setenv("SSL_CERT_FILE", name)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

type guard struct {
	token, log string
	git        http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("Authorization")
	_, password, _ := r.BasicAuth()
	right := given == "Bearer "+g.token || password == g.token
	if file, err := os.OpenFile(g.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
		fmt.Fprintln(file, r.Method, r.URL.RequestURI(), right)
		file.Close()
	}
	switch top, _, _ := strings.Cut(r.URL.Path[1:], "/"); {
	case !right:
		w.Header().Set("WWW-Authenticate", `Basic realm="guarded"`)
		http.Error(w, "who is "+given+"?", http.StatusUnauthorized)
	case top == "git":
		g.git.ServeHTTP(w, r)
	case top == "to":
		http.Redirect(w, r, "https://"+r.URL.RawQuery+"/", http.StatusFound)
	case top == "gzip":
		w.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(w)
		fmt.Fprintln(compressed, "welcome,", given, password)
		compressed.Close()
	default:
		w.Header().Set("X-Echo", given)
		fmt.Fprintln(w, "welcome,", given, password)
	}
}

// nowhere fails if a text is in what a command last printed, the output of a job,
// a file or a record of agentgate's, or the engine's account of a container.
func (s *script) nowhere(args []string) {
	places := map[string]string{"stdout": s.ReadFile("stdout"), "stderr": s.ReadFile("stderr")}
	home := s.Getenv("AGENTGATE_HOME")
	for _, command := range []string{"log --json", "replay --plain"} {
		out, err := s.ask(home, strings.Fields(command)...)
		s.Check(err)
		places[command] = string(out)
	}
	places["the journal's records and content"] = s.decrypted(home)
	places["the engine"] = s.inspected(home)
	jobs, _ := filepath.Glob(filepath.Join(s.work, "*.[oe][ur][tr]")) // the pattern is sound
	for _, root := range append(jobs, home) {
		// Stages come and go meanwhile, so what cannot be read is passed over.
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.Type().IsRegular() && !strings.HasPrefix(name, filepath.Join(home, "sandbox", "program")) {
				data, _ := os.ReadFile(name)
				places[name] = string(data)
			}
			return nil
		})
	}
	secret := args[0]
	forms := []string{secret, hex.EncodeToString([]byte(secret))}
	for offset := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[offset:][:(len(secret)-offset)/3*3])))
	}
	for place, text := range places {
		for _, form := range forms {
			if strings.Contains(text, form) {
				s.Fatalf("%s holds the secret, as %s", place, form)
			}
		}
	}
}

// decrypted returns a journal's export, followed by its content and its output
// decoded and joined, since a text may lie across two lines of them.
func (s *script) decrypted(home string) string {
	export, err := s.ask(home, "export", "--format", "journal")
	s.Check(err)
	var plain []byte
	for _, match := range regexp.MustCompile(`(?m)(?:^data |"data":")([\w+/=]+)`).FindAllSubmatch(export, -1) {
		plain, _ = base64.StdEncoding.AppendDecode(plain, match[1]) // what a task printed may only look like it
	}
	return string(export) + string(plain)
}

// inspected returns what `docker inspect` says of a home's containers.
func (s *script) inspected(home string) (all string) {
	containers, _, err := s.engine.owned(home)
	s.Check(err)
	for _, id := range containers {
		_, raw, _ := s.engine.api.ContainerInspectWithRaw(context.Background(), id, false) // it may have gone since
		all += string(raw)
	}
	return all
}

// fill replaces each ${VARIABLE} in files.
func (s *script) fill(args []string) {
	variable := regexp.MustCompile(`\$\{\w+\}`)
	for _, name := range args {
		text := variable.ReplaceAllStringFunc(s.ReadFile(name), func(v string) string { return s.Getenv(v[2 : len(v)-1]) })
		s.Check(os.WriteFile(s.MkAbs(name), []byte(text), 0o644))
	}
}
