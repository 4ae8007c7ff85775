package harness

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// oauth stands in for some hosts, as a proxy on loopback that dials nothing but
// $MODEL. They grant made-up-access-1 for the code made-up-code, and the next
// number at each refresh, which ends the tokens before it. A request that bears the
// current token goes on to the model, unless $WORK/revoked has that token.
// Each request adds a line to $WORK/oauth.log.
func (s *script) oauth(hosts []string) {
	model, err := url.Parse(s.Getenv("MODEL"))
	s.Check(err)
	seen, err := os.Create(filepath.Join(s.work, "oauth.log"))
	s.Check(err)
	inner := httptest.NewUnstartedServer(&issuer{work: s.work, seen: seen, model: httputil.NewSingleHostReverseProxy(model)})
	inner.TLS, inner.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{s.certificate(hosts...)}}, log.New(io.Discard, "", 0)
	inner.StartTLS()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		server, err := net.Dial("tcp", inner.Listener.Addr().String())
		if err != nil {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	}))
	s.last = append(s.last, func() error { inner.CloseClientConnections(); inner.Close(); proxy.Close(); return seen.Close() })
	s.Setenv("HTTPS_PROXY", proxy.URL)
	s.Setenv("SSL_CERT_FILE", filepath.Join(s.work, "ca.pem"))
	s.Setenv("AGENTGATE_NO_DNS", "1")
}

type issuer struct {
	work  string
	seen  io.Writer
	model http.Handler

	mu     sync.Mutex
	issued int
	client string
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if strings.HasSuffix(r.URL.Path, "/token") && !strings.Contains(r.URL.Path, "deviceauth") {
		i.grant(w, r)
		return
	}
	i.mu.Lock()
	current := fmt.Sprintf("made-up-access-%d", i.issued)
	_, _ = fmt.Fprintf(i.seen, "%s%s [%s] [%s] [%s]\n", r.Host, r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("ChatGPT-Account-ID"), r.Header.Get("Anthropic-Beta"))
	i.mu.Unlock()
	revoked, _ := os.ReadFile(filepath.Join(i.work, "revoked")) // mostly there is none
	switch query := r.URL.Query(); {
	case strings.HasSuffix(r.URL.Path, "/authorize"):
		http.Redirect(w, r, query.Get("redirect_uri")+"?code=made-up-code&state="+url.QueryEscape(query.Get("state")), http.StatusFound)
	case strings.HasSuffix(r.URL.Path, "/deviceauth/usercode"):
		_, _ = io.WriteString(w, `{"device_auth_id": "device", "user_code": "MADE-UP", "interval": "1"}`)
	case strings.HasSuffix(r.URL.Path, "/deviceauth/token"):
		_, _ = io.WriteString(w, `{"authorization_code": "made-up-code", "code_challenge": "c", "code_verifier": "v"}`)
	case r.Header.Get("Authorization") != "Bearer "+current || strings.Contains(string(revoked), current):
		http.Error(w, `{"error": {"message": "that token is no good"}}`, http.StatusUnauthorized)
	case r.Method == http.MethodGet:
		_, _ = fmt.Fprintf(w, `{"you": %q}`, current)
	default:
		w.Header().Del("Content-Type")
		r.Header.Set("Authorization", "Bearer subscribed")
		i.model.ServeHTTP(w, r)
	}
}

func (i *issuer) grant(w http.ResponseWriter, r *http.Request) {
	var sent struct {
		Grant   string `json:"grant_type"`
		Code    string `json:"code"`
		Refresh string `json:"refresh_token"`
		Client  string `json:"client_id"`
	}
	if !strings.Contains(r.Header.Get("Content-Type"), "json") || json.NewDecoder(r.Body).Decode(&sent) != nil {
		sent.Grant, sent.Code, sent.Refresh, sent.Client = r.FormValue("grant_type"), r.FormValue("code"), r.FormValue("refresh_token"), r.FormValue("client_id")
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	_, _ = fmt.Fprintf(i.seen, "%s%s %s\n", r.Host, r.URL.Path, sent.Grant)
	revoked, _ := os.ReadFile(filepath.Join(i.work, "revoked"))
	renews := sent.Refresh == fmt.Sprintf("made-up-refresh-%d", i.issued) && sent.Client == i.client && !strings.Contains(string(revoked), sent.Refresh)
	if sent.Client == "" || sent.Code != "made-up-code" && !renews {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	i.issued, i.client = i.issued+1, sent.Client
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"email": "olive@example.com", "exp": %d, "https://api.openai.com/auth": {"chatgpt_account_id": "olives-account", "chatgpt_plan_type": "pro"}}`,
		time.Now().Add(time.Hour).Unix())
	_, _ = fmt.Fprintf(w, `{"token_type": "Bearer", "access_token": "made-up-access-%d", "refresh_token": "made-up-refresh-%[1]d", "expires_in": 3600, "scope": "user:inference", "id_token": "%s.%s.c2ln"}`,
		i.issued, encode([]byte(`{"alg":"none"}`)), encode(claims))
}
