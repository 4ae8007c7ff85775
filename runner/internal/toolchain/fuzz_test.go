package toolchain

import (
	"strings"
	"testing"
)

// No password in a tool's settings reaches a sandbox or a rule.
func FuzzToolSettings(f *testing.F) {
	f.Add("registry = https://a.example.com/\nindex-url=http://localhost:1/simple\n--extra-index-url https://b.example.com\n")
	f.Add("registry=https://me:pass@a.example.com/\n")
	f.Fuzz(func(t *testing.T, text string) {
		v := online(t, "", "~/project/package.json", "{}", "~/project/requirements.txt", " "+text, "~/.npmrc", " "+text, "~/.config/pip/pip.conf", " "+text)
		for _, rule := range v.Registries {
			if strings.ContainsAny(strings.TrimPrefix(rule, "GET,HEAD "), "*/@ ") {
				t.Errorf("it offers %q", rule)
			}
		}
		for _, variable := range v.Env {
			if _, value, _ := strings.Cut(variable, "="); webAddress(value) != nil && webAddress(value).User != nil {
				t.Errorf("it passes %q", variable)
			}
		}
	})
}
