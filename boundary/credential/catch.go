package credential

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/redact"
)

// A Catcher stands between an agent's own login command and its servers. It keeps
// the tokens that the command is granted as a [Login], and hands it placeholders.
// So it needs to know nothing of the agent's files, and no sandbox has the tokens.
type Catcher struct {
	Login Login
	// TokenURL is the OAuth token endpoint, as the sandbox names it.
	TokenURL *url.URL
	// RenewURL is that as the operator's machine does.
	RenewURL string
	// Claims gives, for each header that goes with the token, its path in the identity token.
	Claims map[string][]string
	// Env is the operator's, for their keyring.
	Env    []string
	Masker *redact.Masker
	// Record is called before a login is kept. If it fails, none is.
	Record func() error

	access atomic.Pointer[string]
}

const caughtPlaceholder = "agentgate-placeholder-the-real-token-is-kept-outside"

// RoundTrip sends one of the command's requests through next.
func (c *Catcher) RoundTrip(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	r = r.Clone(r.Context())
	host, port := endpoint(r.URL)
	if tokenHost, tokenPort := endpoint(c.TokenURL); host == tokenHost && port == tokenPort && r.URL.Path == c.TokenURL.Path {
		return c.exchange(r, next)
	}
	// The command may go on to ask whose login it is.
	if access := c.access.Load(); access != nil && r.URL.Scheme == c.TokenURL.Scheme && r.Header.Get("Authorization") == "Bearer "+caughtPlaceholder {
		r.Header.Set("Authorization", "Bearer "+*access)
		return maskedTrip(r, redact.Exact{}.With(*access), next)
	}
	return next.RoundTrip(r)
}

func (c *Catcher) exchange(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	client, wanted, err := c.readExchange(r)
	if err != nil {
		return nil, err
	} else if !wanted {
		// Codex goes on to ask for an API key, and does without.
		if r.Body != nil {
			r.Body.Close()
		}
		return jsonReply(r, http.StatusBadRequest, `{"error":"unsupported_grant_type"}`), nil
	}
	r.Header.Set("Accept-Encoding", "identity")
	response, err := next.RoundTrip(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return response, err
	}
	body, err := hostfile.ReadAll(response.Body, largest)
	response.Body.Close()
	if err == nil {
		body, err = c.keep(r.Context(), client, body)
	}
	if err != nil {
		return nil, refusef(http.StatusBadGateway, "the login could not be kept: %v", err)
	}
	response.Header.Del("Content-Length")
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
	return response, nil
}

// readExchange reads a request to the token endpoint, and puts its body back. Only one that ends a login is wanted.
func (c *Catcher) readExchange(r *http.Request) (_ oauthClient, wanted bool, err error) {
	var body []byte
	if hasBody(r) {
		if body, err = hostfile.ReadAll(r.Body, largest); err != nil {
			return oauthClient{}, false, err
		}
		r.Body = readCloser{bytes.NewReader(body), r.Body}
	}
	var sent struct {
		Grant  string `json:"grant_type"`
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	isJSON := json.Unmarshal(body, &sent) == nil
	if form, _ := url.ParseQuery(string(body)); !isJSON {
		sent.Grant, sent.ID, sent.Secret = form.Get("grant_type"), form.Get("client_id"), form.Get("client_secret")
	}
	wanted = sent.Grant == "authorization_code" || strings.HasSuffix(sent.Grant, ":device_code")
	return oauthClient{URL: c.RenewURL, ID: sent.ID, Secret: sent.Secret, JSON: isJSON}, wanted, nil
}

// keep saves a grant, and returns it with placeholders.
func (c *Catcher) keep(ctx context.Context, client oauthClient, body []byte) ([]byte, error) {
	granted, err := parseGrant(body)
	if err != nil {
		return nil, err
	}
	kept := tokens{Access: granted.Access, Refresh: granted.Refresh, Headers: map[string]string{}, Client: client}
	for header, path := range c.Claims {
		var text string
		if json.Unmarshal(claim(granted.Identity, path...), &text) == nil && httpguts.ValidHeaderFieldValue(text) {
			kept.Headers[header] = text
		}
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members) // it has parsed once
	for name, token := range map[string]string{"access_token": granted.Access, "refresh_token": granted.Refresh} {
		if token != "" {
			c.Masker.Learn(c.Login.String(), token)
			members[name] = json.RawMessage(`"` + caughtPlaceholder + `"`)
		}
	}
	if err := c.Record(); err != nil {
		return nil, err
	}
	unlock, err := c.Login.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyringPatience)
	defer cancel()
	o := operator{env: c.Env}
	state := LoginState{Since: time.Now().UTC(), Expires: granted.expiry(), Keyring: o.getenv("AGENTGATE_KEYRING") != "off"}
	if _, err := c.Login.save(saving, o, loginFile{LoginState: state, Tokens: kept}); err != nil {
		return nil, err
	}
	c.access.Store(&granted.Access)
	return json.Marshal(members)
}
