package ship

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"agentgate/store"
)

// A collector takes JSON in any of the three forms, unless refuse returns a status.
type collector struct {
	inbox
	*httptest.Server
}

func (r *rig) collector(refuse func(*http.Request) int) *collector {
	c := &collector{}
	c.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if status := refuse(request); status != 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			return
		}
		text := string(body)
		if text[0] != '[' {
			text = "[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",") + "]"
		}
		var messages []got
		if err := json.Unmarshal([]byte(text), &messages); err != nil {
			r.Errorf("%s: %v", body, err)
		}
		c.put(messages...)
	}))
	r.Cleanup(c.Close)
	return c
}

func never(*http.Request) int { return 0 }

func TestRecordsOutlastAnOutageAndARestart(t *testing.T) {
	r := newRig(t)
	var status atomic.Int64
	c := r.collector(func(*http.Request) int { return int(status.Load()) })
	c.Start()
	r.start("http: " + c.URL + "/secret-path")
	r.notices(1200)
	r.awaitDelivery()
	r.expect(c.take(), 1, 1201)

	for _, refusal := range []int{http.StatusServiceUnavailable, http.StatusTemporaryRedirect} {
		status.Store(int64(refusal))
		r.notices(1)
		r.awaitFailure(http.StatusText(refusal))
	}
	second := store.Sum([]byte("the second policy"))
	r.add(store.Output{}, store.Tightened{Policy: store.Policy{Digest: second}}, store.Notice{})
	r.restart()
	r.awaitFailure("307")
	if seq, ok := r.shipper.Unsent(); seq != 1202 || !ok || !r.shipper.Busy() || strings.Contains(string(r.state().Address), "secret") {
		t.Errorf("unsent from %d, in the state %+v", seq, r.state())
	}
	status.Store(0)
	r.awaitDelivery()
	var story []string
	for _, m := range c.take() {
		story = append(story, m.Type+map[string]string{firstPolicy.String(): "1", second.String(): "2"}[m.Policy])
	}
	if got := strings.Join(story, " "); got != "notice1 notice1 tighten2 notice2" || r.shipper.Busy() {
		t.Errorf("got %s", got)
	}
}

func TestACursorInDoubtStartsOver(t *testing.T) {
	r := newRig(t)
	c := r.collector(never)
	c.Start()
	r.notices(2)
	r.start("http: "+c.URL, "body: lines")
	r.shipper.Close()
	r.expect(c.take(), 1, 3)

	r.write("cursors/siem", "{\"seq\": 3, \"ha")
	r.restart()
	r.shipper.Close()
	r.expect(c.take(), 1, 3)

	r.check(r.journal.Close())
	r.check(os.Remove(filepath.Join(r.home, store.FileName)))
	r.openJournal()
	r.notices(4)
	r.restart()
	r.shipper.Close()
	r.expect(c.take(), 1, 5)
}

func TestABatchShrinksToWhatIsTaken(t *testing.T) {
	r := newRig(t)
	c := r.collector(func(request *http.Request) int {
		return map[bool]int{true: http.StatusRequestEntityTooLarge}[request.ContentLength > 4096]
	})
	c.Start()
	r.notices(40)
	r.add(store.Notice{Text: store.Text(strings.Repeat("long ", 2000))})
	r.start("http: " + c.URL)
	r.awaitFailure("lower max_message")
	r.start("http: "+c.URL, "max_message: 4000")
	r.awaitDelivery()
	messages := c.take()
	if r.expect(messages, 1, 42); !messages[41].Cut || messages[40].Cut {
		t.Errorf("the last messages are %+v", messages[40:])
	}
}

func TestAWebhookGetsOnlyNewAlerts(t *testing.T) {
	r := newRig(t)
	c := r.collector(func(request *http.Request) int {
		return map[bool]int{true: http.StatusUnauthorized}[request.Header.Get("X-Key") != "key made-up"]
	})
	c.StartTLS()
	alert := store.Alert{Anomaly: "loop", Message: "<!channel> look", Response: "pause"}
	r.add(alert)
	r.start("webhook: " + c.URL)
	r.add(store.Notice{}, alert, alert)
	r.awaitFailure("certificate")

	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw})))
	r.start("webhook: "+c.URL, "ca: ca.pem", "token_file: token", `header: "X-Key: key {}"`)
	r.awaitFailure("token: no such file")
	r.write("token", "\ufeffmade-up\r\n")
	r.awaitDelivery()
	messages := c.take()
	r.expect(messages, 4, 5)
	if text := messages[0].Text; !strings.Contains(text, "t1 raised the alert loop") || strings.Contains(text, "channel") {
		t.Errorf("the text is %q", text)
	}
}

func TestAProxyIsUsedOnlyIfNamed(t *testing.T) {
	r := newRig(t)
	proxy := r.collector(func(request *http.Request) int {
		return map[bool]int{true: http.StatusBadGateway}[request.URL.String() != "http://127.0.0.1:1/in"]
	})
	proxy.Start()
	r.start("http: http://127.0.0.1:1/in", "proxy: "+proxy.URL)
	r.awaitDelivery()
	r.expect(proxy.take(), 1, 1)
}
