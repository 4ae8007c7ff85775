package ship

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"agentgate/runner"
	"agentgate/store"
)

// A post sends records as JSON over HTTP: in batches or, to a webhook, one by one.
type post struct{ receiver }

var errTooLarge = errors.New("it answered 413: a record is too large for it, so lower max_message")

func (p *post) encode(m message) ([]byte, error) {
	if p.protocol == byWebhook {
		m.Text = sentence(m.Record, m.Host)
	}
	return m.encode(p.maxMessage)
}

// sentence is what a chat shows. A task's words could mention a channel or hold
// a link, so it has none of them.
func sentence(r store.Record, host string) string {
	what := fmt.Sprintf("record %d is of type %s", r.Seq, r.Type)
	switch e := r.Event.(type) {
	case store.Alert:
		what = fmt.Sprintf("%s raised the alert %s, and the policy's response is %s; see agentgate show %[1]s", r.Task, e.Anomaly, e.Response)
	case store.Proposed:
		what = fmt.Sprintf("%s of %s, of kind %s, waits for a decision", e.Proposal, r.Task, e.Request.Kind)
	case store.Decision:
		what = fmt.Sprintf("%s of %s is %s", e.Proposal, r.Task, e.State)
	case store.Ended:
		what = fmt.Sprintf("%s is %s, with exit code %d", r.Task, e.State, e.ExitCode)
	}
	return "agentgate on " + host + ": " + what
}

func (p *post) send(ctx context.Context, messages [][]byte) error {
	request, err := p.request(ctx, messages)
	if err != nil {
		return err
	}
	config, err := p.tlsConfig()
	if err != nil {
		return err
	}
	// A transport follows no redirect, which could take the records and the token elsewhere.
	transport := &http.Transport{TLSClientConfig: config, Proxy: http.ProxyURL(p.proxy), DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusRequestEntityTooLarge:
		return errTooLarge
	case reply.StatusCode/100 != 2:
		return fmt.Errorf("it answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return nil
}

func (p *post) request(ctx context.Context, messages [][]byte) (*http.Request, error) {
	body, form := messages[0], "application/json"
	if p.lines {
		body, form = append(bytes.Join(messages, []byte("\n")), '\n'), "application/x-ndjson"
	} else if p.protocol == byHTTP {
		body = slices.Concat([]byte("["), bytes.Join(messages, []byte(",")), []byte("]"))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address.String(), bytes.NewReader(body))
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return nil, inner.Err // the rest repeats the address
	} else if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", form)
	request.Header.Set("User-Agent", "agentgate/"+runner.Version())
	if user := p.address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if p.tokenFile == "" {
		return request, nil
	}
	secret, err := readSmall(p.tokenFile, maxFile)
	if secret = strings.TrimSpace(secret); err == nil && (secret == "" || strings.Contains(secret, "\n")) {
		err = fmt.Errorf("%s must hold the token, on one line", p.tokenFile)
	}
	name, value, _ := strings.Cut(p.header, ":")
	request.Header.Set(name, strings.ReplaceAll(strings.TrimSpace(value), "{}", secret))
	return request, err
}
