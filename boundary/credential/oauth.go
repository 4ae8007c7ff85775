package credential

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"agentgate/boundary/hostfile"
)

// An oauthClient is how an agent presented itself to a token endpoint, and so how a renewal has to.
type oauthClient struct {
	URL    string `json:"url"`
	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"`
	// JSON is set if it did not send a form.
	JSON bool `json:"json,omitempty"`
}

// A grant is a token endpoint's reply.
type grant struct {
	Access   string      `json:"access_token"`
	Refresh  string      `json:"refresh_token"`
	Identity string      `json:"id_token"`
	Seconds  json.Number `json:"expires_in"`
}

func parseGrant(body []byte) (g grant, err error) {
	if json.Unmarshal(body, &g) != nil || g.Access == "" {
		return g, errors.New("the server's reply holds no access token")
	}
	return g, nil
}

func (g grant) expiry() time.Time {
	const longest = 100 * 365 * 24 * 60 * 60
	var at int64
	if seconds, err := g.Seconds.Float64(); err == nil && seconds > 0 {
		return after(int(min(seconds, longest)))
	} else if json.Unmarshal(claim(g.Access, "exp"), &at) == nil && at > 0 && at < time.Now().Unix()+longest {
		return time.Unix(at, 0).UTC()
	}
	return time.Time{}
}

// claim returns what a JSON web token has at a path, or nothing. It came from
// its issuer, so its signature is of no interest.
func claim(token string, path ...string) json.RawMessage {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	found, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	for _, name := range path {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(found, &members) // what is no object has no members
		found = members[name]
	}
	return found
}

// grantRefused is the status with which a server has turned a refresh token down.
type grantRefused int

func (status grantRefused) Error() string {
	return fmt.Sprintf("the server no longer accepts it (status %d)", int(status))
}

func (c oauthClient) refresh(ctx context.Context, o operator, token string) (grant, error) {
	fields, form := map[string]string{"grant_type": "refresh_token", "refresh_token": token, "client_id": c.ID}, url.Values{}
	if c.Secret != "" {
		fields["client_secret"] = c.Secret
	}
	for name, text := range fields {
		form.Set(name, text)
	}
	body, kind := []byte(form.Encode()), "application/x-www-form-urlencoded"
	if c.JSON {
		body, _ = json.Marshal(fields) // it holds only text
		kind = "application/json"
	}
	client, err := o.client("SSL_CERT_FILE")
	if err != nil {
		return grant{}, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return grant{}, err
	}
	r.Header = http.Header{"Content-Type": {kind}, "Accept": {"application/json"}, "User-Agent": {"agentgate"}}
	response, err := client.Do(r)
	if err != nil {
		return grant{}, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusUnauthorized:
		return grant{}, grantRefused(response.StatusCode)
	default:
		return grant{}, fmt.Errorf("%s answered with status %d", r.URL.Host, response.StatusCode)
	}
	if body, err = hostfile.ReadAll(response.Body, largest); err != nil {
		return grant{}, err
	}
	return parseGrant(body)
}
