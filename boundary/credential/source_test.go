package credential

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// reveal reads a source with just that environment.
func reveal(t *testing.T, from Source, template Template, env ...string) (string, *rig, error) {
	g := newRig(t, Options{Specs: []Spec{{Name: "it", From: from, Env: map[string]Template{"V": template}}}, Env: append([]string{}, env...)}, nil)
	got, err := g.Reveal(t.Context())
	return strings.TrimPrefix(strings.Join(got, ""), "V="), g, err
}

func write(t *testing.T, dir, name, text string) {
	equal(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700), nil)
}

func TestLocalSources(t *testing.T) {
	home := t.TempDir()
	write(t, home, "token", "\ufeff"+secret+"\r\n")
	write(t, home, "empty", "\n")
	write(t, home, "large", strings.Repeat("x", largest+1))
	t.Setenv("ONLY_OURS", secret)
	env := []string{"HOME=" + home, "PATH=.:/usr/bin:/bin", "MADE_UP=old", "MADE_UP=" + secret}
	for _, from := range []Source{Env("MADE_UP"), File("~/token"), Command{"sh", "-c", `test -f token && echo "$MADE_UP$ONLY_OURS"`}} {
		got, _, err := reveal(t, from, "{}", env...)
		equal(t, fmt.Sprint(got, err), secret+"<nil>")
	}
	for words, from := range map[string]Source{
		"was not set":                 Env("ONLY_OURS"),
		"no such file":                File("~/none"),
		"it is empty":                 File("~/empty"),
		"not a regular file":          File(home),
		"limit of 1 MiB":              File("~/large"),
		"larger than the fixed limit": Command{"yes"},
		"no program token":            Command{"token"},
		"exit status 3":               Command{"sh", "-c", "echo $MADE_UP; echo $MADE_UP >&2; exit 3"},
		"names no session bus":        Keyring{"service": "x"},
		"VAULT_ADDR is not set":       Vault{Path: "x"},
		"run `vault login`":           Vault{Path: "x", Address: "http://127.0.0.1:1"},
		"AWS_REGION is not set":       SecretsManager{ID: "x"},
		"there are no keys; set A":    STS{Role: "x", AWS: AWS{Endpoint: "http://127.0.0.1:1"}},
	} {
		_, g, err := reveal(t, from, "{}", env...)
		refused(t, err, 502, words)
		_, again := g.Reveal(t.Context())
		equal(t, again, err)
		equal(t, g.steps(), "use fail")
	}
	_, _, err := reveal(t, Command{"echo", `{"a": 1, "b": "` + secret[:3] + `"}`}, "{c}", env...)
	refused(t, err, 502, `no field "c", only a, b`)
}

func TestAValueThatWouldSplitAHeaderIsRefused(t *testing.T) {
	g := newRig(t, Options{Specs: []Spec{bearer("api", "api.example.com")}, Env: []string{"MADE_UP=" + secret + "\r\nX: y"}}, tellIfReal)
	_, _, err := g.do("GET https://api.example.com/", nil)
	refused(t, err, 502, "line break")
}

func TestARefusedValueIsReadAgain(t *testing.T) {
	home := t.TempDir()
	write(t, home, "token", "an-old-value")
	spec := bearer("api", "api.example.com")
	spec.From = File("~/token")
	g := newRig(t, Options{Specs: []Spec{spec}, Env: []string{"HOME=" + home}}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	for _, want := range []int{401, 200} {
		response, _, _ := g.do("GET https://api.example.com/", nil)
		equal(t, response.StatusCode, want)
		write(t, home, "token", secret)
	}
}

// No server for Secrets Manager can be had, so the SDK meets a fake.
func TestSecretsManager(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ SecretID string }
		equal(t, json.NewDecoder(r.Body).Decode(&asked), nil)
		equal(t, r.Header.Get("X-Amz-Target"), "secretsmanager.GetSecretValue")
		if asked.SecretID != "ci/db" || !strings.Contains(r.Header.Get("Authorization"), "Credential=MADEUPID/") {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"__type": "ResourceNotFoundException", "Message": "not for %s"}`, r.Header.Get("X-Amz-Security-Token"))
			return
		}
		fmt.Fprintf(w, `{"SecretString": %q}`, `{"username": "app", "password": "`+secret+`"}`)
	}))
	defer server.Close()
	bin := t.TempDir()
	write(t, bin, "aws", "#!/bin/sh\ntest \"$*\" = 'configure export-credentials --format process --profile work' &&\n"+
		`echo '{"Version": 1, "AccessKeyId": "MADEUPID", "SecretAccessKey": "made-up-key"}'`)
	t.Setenv("AWS_ACCESS_KEY_ID", "OURS")
	keys := []string{"AWS_ENDPOINT_URL=" + server.URL, "AWS_ACCESS_KEY_ID=MADEUPID", "AWS_SECRET_ACCESS_KEY=made-up-key", "AWS_SESSION_TOKEN=made-up-session"}
	for _, env := range [][]string{keys, {keys[0], "AWS_PROFILE=work", "PATH=" + bin}} {
		got, _, err := reveal(t, SecretsManager{ID: "ci/db", Field: "password"}, "{username}:{}", env...)
		equal(t, fmt.Sprint(got, err), "app:"+secret+"<nil>")
	}
	_, _, err := reveal(t, SecretsManager{ID: "other"}, "{}", keys...)
	refused(t, err, 502, "ResourceNotFoundException: not for [redacted]")
}

// The real Vault is met in the end-to-end scripts. This one misbehaves.
func TestAVaultThatMisbehaves(t *testing.T) {
	hung := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/moved":
			http.Redirect(w, r, "/v1/lease", http.StatusTemporaryRedirect)
		case "/v1/page":
			fmt.Fprint(w, "<html>")
		case "/v1/hang":
			close(hung)
			<-r.Context().Done()
		case "/v1/lease":
			fmt.Fprint(w, `{"lease_id": "db/1", "lease_duration": 600, "data": {"username": "u", "password": "`+secret+`"}}`)
		default:
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"errors": ["%s may not"]}`, r.Header.Get("X-Vault-Token"))
		}
	}))
	defer server.Close()
	env := []string{"VAULT_ADDR=" + server.URL, "VAULT_TOKEN=made-up-token"}
	for path, words := range map[string]string{"moved": "307", "page": "not one of Vault's", "other": "403 Forbidden: [redacted] may not"} {
		_, _, err := reveal(t, Vault{Path: path}, "{}", env...)
		refused(t, err, 502, words)
	}

	// A lease that is of no use is ended at once, and a failure to end it is recorded.
	_, g, err := reveal(t, Vault{Path: "lease"}, "{}", env...)
	refused(t, err, 502, "several fields (password, username)")
	equal(t, g.steps(), "use lease fail fail")

	g = newRig(t, Options{Specs: []Spec{{Name: "it", From: Vault{Path: "hang"}, Env: map[string]Template{"V": "{}"}}}, Env: env}, nil)
	go func() { <-hung; g.Close() }()
	_, err = g.Reveal(t.Context())
	refused(t, err, 502, "context canceled")
}

func TestSigningNeedsAWholePayload(t *testing.T) {
	r := request(t.Context(), "PUT https://s3.example.com/a", strings.NewReader("x"), "X-Amz-Content-Sha256: STREAMING-AWS4-HMAC-SHA256-PAYLOAD")
	_, err := payloadSum(r, "s3", new(budget))
	refused(t, err, 501, "each chunk")
	r = request(t.Context(), "POST https://sqs.example.com/", strings.NewReader("abc"))
	equal(t, must(payloadSum(r, "sqs", new(budget)))[:8]+string(must(io.ReadAll(r.Body))), "ba7816bfabc")
}
