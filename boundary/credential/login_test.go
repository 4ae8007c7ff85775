package credential

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"agentgate/boundary/redact"
)

// An issuer takes each refresh token once. While down is set, it fails.
type issuer struct {
	sync.Mutex
	issued int
	down   bool
	url    string
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.Lock()
	defer i.Unlock()
	switch {
	case i.down:
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.FormValue("client_id") != "mine" || r.FormValue("code") == "" && r.FormValue("refresh_token") != fmt.Sprint("refresh-", i.issued):
		w.WriteHeader(http.StatusBadRequest)
	default:
		i.issued++
		fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": "3600"}`, i.issued)
	}
}

func loggedIn(t *testing.T) (Login, *issuer) {
	i, login := &issuer{}, Login{Dir: t.TempDir(), Agent: "mine"}
	server := httptest.NewServer(i)
	t.Cleanup(server.Close)
	i.url = server.URL + "/token"
	c := &Catcher{Login: login, TokenURL: must(url.Parse(i.url)), RenewURL: i.url, Masker: new(redact.Masker), Record: func() error { return nil }}
	form := strings.NewReader("grant_type=authorization_code&code=1&client_id=mine")
	response := must(c.RoundTrip(request(t.Context(), "POST "+i.url, form, "Content-Type: application/x-www-form-urlencoded"), server.Client().Transport))
	defer response.Body.Close()
	if body := string(must(io.ReadAll(response.Body))); strings.Contains(body, "-1") || !strings.Contains(body, caughtPlaceholder) {
		t.Errorf("the login's sandbox got %s", body)
	}
	return login, i
}

// age makes a login a day old, with so long left.
func age(t *testing.T, l Login, left time.Duration) {
	f := must(l.load())
	f.Since, f.Renewed, f.Expires = time.Now().Add(-24*time.Hour), time.Time{}, time.Now().Add(left)
	must(l.save(t.Context(), operator{}, f))
}

// taskOf returns a rig whose server echoes the number of the token, and the body.
func taskOf(t *testing.T, l Login, refuses string) *rig {
	spec := bearer("key", "api.example.com")
	spec.From = l
	return newRig(t, Options{Specs: []Spec{spec}}, func(w http.ResponseWriter, r *http.Request) {
		number := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer access-")
		if strings.Contains(refuses, number) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "%s %s", number, must(io.ReadAll(r.Body)))
	})
}

func (g *rig) ask() string {
	_, body, err := g.do("POST https://api.example.com/", strings.NewReader("hello"))
	if err != nil {
		return err.Error()
	}
	return body
}

func TestManyTasksRenewALoginOnce(t *testing.T) {
	login, _ := loggedIn(t)
	tasks := make([]*rig, 8)
	for i := range tasks {
		tasks[i] = taskOf(t, login, "")
		equal(t, tasks[i].ask(), "1 hello")
	}
	age(t, login, time.Minute)
	var all sync.WaitGroup
	for _, task := range tasks {
		all.Go(func() { equal(t, task.ask(), "2 hello") })
	}
	all.Wait()
	equal(t, tasks[0].Mask("access-2 refresh-2"), redact.Mask+" "+redact.Mask)
}

func TestARefusedTokenIsRenewedButNotOverAndOver(t *testing.T) {
	login, issuer := loggedIn(t)
	task := taskOf(t, login, "123")
	for range 3 {
		equal(t, task.ask(), "2 hello")
	}
	equal(t, issuer.issued, 2)
}

func TestALoginOutlastsItsServerBeingDown(t *testing.T) {
	login, issuer := loggedIn(t)
	issuer.down = true
	age(t, login, 4*time.Minute)
	equal(t, taskOf(t, login, "").ask(), "1 hello")
	age(t, login, -time.Minute)
	equal(t, strings.Contains(taskOf(t, login, "").ask(), "could not be renewed"), true)
	issuer.Lock()
	issuer.down = false
	issuer.Unlock()
	equal(t, taskOf(t, login, "").ask(), "2 hello")
}

func TestALoginThatIsOverSaysWhatToDo(t *testing.T) {
	login, issuer := loggedIn(t)
	issuer.issued = 7
	age(t, login, 0)
	equal(t, strings.Contains(taskOf(t, login, "").ask(), "no longer accepts it (status 400); run `agentgate login mine`"), true)
	equal(t, os.WriteFile(login.File(), []byte("{"), 0o600), nil)
	equal(t, strings.Contains(taskOf(t, login, "").ask(), "is damaged; run `agentgate login mine`"), true)
	stays, err := login.Forget(t.Context(), nil)
	equal(t, stays == nil && err == nil, true)
}

func TestExpiryOfAToken(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 2000000000}`)) + ".x"
	equal(t, grant{Access: token}.expiry().Unix(), 2000000000)
	equal(t, grant{Access: "opaque"}.expiry().IsZero(), true)
}
