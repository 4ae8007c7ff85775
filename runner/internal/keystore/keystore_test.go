package keystore

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A real keyring, locked and not, is in testdata/components/journal-keyring.txtar.
func TestAKeyringThatCannotServeSaysWhy(t *testing.T) {
	dir := t.TempDir()
	silent, err := net.Listen("unix", filepath.Join(dir, "bus")) // it accepts nobody, and so never answers
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	const bus = "DBUS_SESSION_BUS_ADDRESS"
	for want, env := range map[string]map[string]string{
		"has no keyring":    {bus: "autolaunch:"},
		"turns the keyring": {bus: "unix:path=" + dir + "/bus", "AGENTGATE_KEYRING": "off"},
		"cannot be reached": {bus: "unix:path=" + dir + "/gone"},
		"did not answer":    {bus: "unix:path=" + dir + "/bus"},
	} {
		k := Of(func(name string) string { return env[name] })
		if want == "did not answer" {
			k.toGet, k.toPut = 20*time.Millisecond, 20*time.Millisecond
		}
		_, errGet := k.Get("name")
		for _, err := range []error{errGet, k.Put("name", "secret")} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
