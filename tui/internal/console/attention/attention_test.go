package attention

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const hostile = "-u \x1b]52;c;x\a <b>$(x)"

func caller(ways Ways, env map[string]string) (*Caller, *strings.Builder) {
	out := new(strings.Builder)
	return &Caller{Ways: ways, Terminal: out, Getenv: func(name string) string { return env[name] }}, out
}

func TestEachWayCanBeTurnedOff(t *testing.T) {
	for ways, want := range map[Ways]string{
		{}:             "",
		{Bell: true}:   "\a",
		{Title: true}:  "\x1b]2;(2) agentgate\a",
		{Notify: true}: "\x1b]9;agentgate: -u \\x1b]52,c,x\\x07 <b>$(x)\x1b\\",
	} {
		c, out := caller(ways, nil)
		for range 3 { // a burst calls once
			c.Count(2)
			c.Call(t.Context(), time.Unix(1e9, 0), hostile)
		}
		if out.String() != want {
			t.Errorf("%+v: got %q, want %q", ways, out, want)
		}
	}
}

func TestNotifySendGetsTextAsText(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.args\"\n"
	if err := os.WriteFile(filepath.Join(dir, "notify-send"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	c, out := caller(Ways{Notify: true}, map[string]string{"DISPLAY": ":0"})
	c.Call(t.Context(), time.Unix(1e9, 0), hostile)()

	got, err := os.ReadFile(filepath.Join(dir, "notify-send.args"))
	want := "--app-name=agentgate\n--\nagentgate\n" + `-u \\x1b]52;c;x\\x07 &lt;b&gt;$(x)` + "\n"
	if err != nil || string(got) != want || out.Len() > 0 {
		t.Errorf("got %q and %q on the terminal (%v), want %q", got, out, err, want)
	}
}
