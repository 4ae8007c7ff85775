package agent

import (
	"cmp"
	"slices"
	"strings"

	"agentgate/boundary/credential"
	"agentgate/boundary/environ"
	"agentgate/boundary/policy"
	"agentgate/runner"
)

// A Route is the way that an agent takes to its model. It is zero if the profile has none.
type Route struct {
	policy.Model
	Base policy.Base
	// Credential has no source if the API needs no key.
	Credential credential.Spec
}

// Choose returns the route of the first model that has a key: in a credential of
// the policy that fills the key's variable, or else in that variable.
func Choose(a *policy.Agent, env []string, rules *policy.Policy) (Route, error) {
	var keys []string
	for _, m := range a.Models {
		if from := rules.SourceOf(m.Key); from != nil || m.Key == "" {
			return NewRoute(a, m, from, env)
		} else if environ.Get(env, m.Key) != "" {
			return NewRoute(a, m, credential.Env(m.Key), env)
		}
		if !slices.Contains(keys, m.Key) {
			keys = append(keys, m.Key)
		}
	}
	if len(keys) == 0 {
		return Route{}, nil
	}
	return Route{}, runner.NotStarted.Errorf("%s has no key for its model", a.Title).WithHint("set %s, and run it again", strings.Join(keys, " or "))
}

// NewRoute returns the route to a model with a key from a source, which may be nil.
func NewRoute(a *policy.Agent, m policy.Model, from credential.Source, env []string) (Route, error) {
	base, err := policy.ParseBase(cmp.Or(environ.Get(env, m.URLFrom), m.URL))
	r := Route{Model: m, Base: base}
	if err == nil && from != nil {
		r.Credential, err = base.Credential(a.Name+"-key", from, m)
	}
	if err != nil {
		return r, runner.Invalid.Errorf("%s is not a base URL: %v", cmp.Or(m.URLFrom, m.URL), err).WithHint("write such as %s, or unset it", m.URL)
	}
	return r, nil
}

// Values returns those of a [Launch] that follow from the route.
func (r Route) Values() map[string]string {
	// Claude Code remembers a key that its user accepted by this many characters.
	const end = 20
	key := r.Credential.Placeholder()
	return map[string]string{"url": r.Base.URL, "url_v1": strings.TrimSuffix(r.Base.URL, "/v1") + "/v1", "key": key, "key_end": key[max(0, len(key)-end):]}
}
