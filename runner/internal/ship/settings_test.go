package ship

import (
	"math/rand/v2"
	"strings"
	"testing"

	"agentgate/runner"
)

var badSettings = map[string]string{
	"metrics: 0.0.0.0:9464":                     "1: metrics have no password",
	"metrics: true":                             "1: metrics takes a port",
	"\nmetric: 1":                               `2: there is no key "metric"`,
	"metrics: 1\nmetrics: 2":                    `2: "metrics" is given twice`,
	"metrics: 1\n---\nmetrics: 2":               "second document",
	"[":                                         "f.yaml: line 1",
	"- a":                                       "keys with values",
	"receivers: {a: {}}":                        "a has no address",
	"receivers: &r {a: *r}":                     `no key "a"`,
	one("syslg: tcp://example.com"):             `no key "syslg"`,
	"receivers:\n\ta: b":                        "line 2",
	"receivers: {../a: {http: x}}":              "cannot name a receiver",
	one("syslog: example.com:514"):              "begins with tls://",
	one("tpyes: [], http: https://example.com"): `no key "tpyes"`,
	one("syslog: unix://log"):                   "must be absolute",
	one("syslog: tcp://example.com, http: https://example.com"):     `no key "http"`,
	one("syslog: udp://example.com, max_message: 1MiB"):             "to 63KiB",
	one("syslog: tcp://example.com, ca: a.pem"):                     "without TLS",
	one("syslog: tls://example.com, cert: a.pem"):                   "go together",
	one("syslog: tls://example.com, facility: kern"):                "not a choice",
	one("http: http://example.com, token_file: t"):                  "in the clear",
	one("http: https://example.com:99999/secret"):                   "past 65535",
	one("http: https://example.com, types: [decisions]"):            `"decisions" is not a choice`,
	one("http: https://example.com, types: alert"):                  "a list is wanted",
	one("webhook: https://example.com, skip: [alert]"):              "would get no record",
	one(`http: https://example.com, header: "X: secret"`):           "a value with {}",
	one(`http: https://example.com, token_file: t, header: "{}{}"`): "needs a name",
}

func one(body string) string { return "receivers: {a: {" + body + "}}" }

func TestBadSettingsNameTheirLine(t *testing.T) {
	for text, want := range badSettings {
		_, err := parseSettings("f.yaml", text)
		if e := runner.AsError(err); err == nil || e.Code != runner.Invalid || e.Hint == "" || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "/secret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTheLastGoodSettingsStay(t *testing.T) {
	r := newRig(t)
	c := r.collector(never)
	c.Start()
	r.restart()
	if state := r.shipper.Status(t.Context()); len(state.Receivers) > 0 || state.Metrics != "" || r.shipper.Busy() {
		t.Errorf("with no file: %+v", state)
	}
	utf16 := "\xff\xfe" + strings.Join(strings.Split("receivers:\r\n  siem:\r\n    http: "+c.URL+"\r\n", ""), "\x00") + "\x00"
	r.write(FileName, utf16)
	r.check(r.shipper.Reload())
	for _, bad := range []string{"receivers: [", "caf\xe9: 1", strings.Repeat("#\n", maxFile)} {
		r.write(FileName, bad)
		if _, held := r.shipper.Unsent(); !held || !strings.Contains(string(r.shipper.Status(t.Context()).Error), FileName) {
			t.Errorf("%.20q is taken", bad)
		}
	}
	r.notices(1)
	r.awaitDelivery()
	r.expect(c.take(), 1, 2)
}

// The supervisor reads the file, so no mix of keys and values may panic.
func TestAnyKeysInAnyOrder(t *testing.T) {
	keys := strings.Fields("syslog http webhook types skip from max_message ca cert key framing facility token_file header proxy body odd [] <<")
	values := strings.Fields("tls://a unix:///a udp://a:1 https://a http://u@a [alert] [[]] [*r] *r {} ~ '' now lines 2KiB -1 X:{} %")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := "receivers: &r\n  a:\n"
		for range random.IntN(5) {
			text += "    " + keys[random.IntN(1+random.IntN(len(keys)))] + ": " + values[random.IntN(len(values))] + "\n"
		}
		expectUsable(t, text)
	}
}

func expectUsable(t *testing.T, text string) {
	s, err := parseSettings("f.yaml", text)
	for _, r := range s.receivers {
		if err == nil && (r.shown() == "://" || r.maxMessage < leastMessage || strings.ContainsAny(r.name, "./")) {
			t.Errorf("%q gives %+v", text, r)
		}
	}
}

func FuzzSettings(f *testing.F) {
	for text := range badSettings {
		f.Add(text)
	}
	f.Fuzz(expectUsable)
}
