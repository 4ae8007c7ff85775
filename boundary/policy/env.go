package policy

import (
	"maps"
	"slices"
	"strings"
)

// anyValue, in a layer that bounds the project's, permits a variable whatever
// its value.
const anyValue = "*"

func (d *decoder) env(v value) map[string]string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	env := map[string]string{}
	d.entries(v, `write {NAME: "value"}`, func(key, v value) {
		name := key.Text
		if name == "" || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789") != "" {
			d.fail(key, `write NAME: "value", with a name of letters, digits and _`, "%q is not a valid name for a variable", name)
		}
		env[name] = d.text(v)
	})
	return env
}

// Env returns the variables to set in the sandbox, as NAME=value and sorted:
// those of the project's policy that every other layer permits.
func (p *Policy) Env() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(p.layers[0].env)) {
		text := p.layers[0].env[name]
		if !slices.ContainsFunc(p.layers[1:], func(l layer) bool {
			bound, listed := l.env[name]
			return l.env != nil && (!listed || bound != anyValue && bound != text)
		}) {
			env = append(env, name+"="+text)
		}
	}
	return env
}
