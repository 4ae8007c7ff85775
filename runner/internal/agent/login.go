package agent

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/policy"
	"agentgate/runner"
)

// KeyOrLogin is [Choose], with the route of a login for an agent that has no key.
func KeyOrLogin(a *policy.Agent, env []string, rules *policy.Policy, login credential.Login) (Route, error) {
	route, err := Choose(a, env, rules)
	if a.Login.Args == nil || route.URL != "" {
		return route, err
	}
	var keys []string
	for _, m := range a.Models {
		keys = append(keys, m.Key)
	}
	hint := "run `agentgate login " + a.Name + "` to use your subscription"
	if keys != nil {
		hint += ", or set " + strings.Join(keys, " or ")
	}
	switch state, err := login.State(); {
	case errors.Is(err, fs.ErrNotExist):
		return Route{}, runner.NotStarted.Errorf("%s has no key for its model, and no login", a.Title).WithHint("%s", hint)
	case err != nil:
		return Route{}, runner.NotStarted.Errorf("cannot read %s: %v", login, err)
	case !state.Renews && !state.Expires.IsZero() && time.Until(state.Expires) < 0:
		return Route{}, runner.NotStarted.Errorf("%s has expired", login).WithHint("%s", hint)
	}
	return NewRoute(a, a.Login.Model, login, env)
}
