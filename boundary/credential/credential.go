// Package credential lets a task use secrets that it never holds.
//
// A [Spec] says where a secret comes from and where it may go. A [Broker] serves
// the specs of one sandbox. The sandbox gets [Broker.Placeholders], and the
// network gateway hands each request that it can read to [Broker.RoundTrip],
// which adds the real value for a named destination, masks it in the reply, and
// asks before any other secret leaves. Only a sandbox that the operator has
// approved, such as an action's, gets real values, from [Broker.Reveal].
//
// A source is read when it is first needed, after that use is recorded, and with
// the environment that the broker was given: nothing here looks at this
// process's own. Values stay in memory. [Broker.Close] ends what was minted.
package credential

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"agentgate/boundary/redact"
)

// A Spec is one credential of a policy.
type Spec struct {
	Name string
	From Source
	// Send is nil for a credential that the gateway never adds.
	Send *Send
	// Env holds the variables that a sandbox gets.
	Env map[string]Template
	// Sealed keeps the real value from every sandbox, an action's too.
	Sealed bool
}

// A Source is where a secret is kept or minted: [Env], [File], [Command],
// [Setting], [Keyring], [Login], [Vault], [SecretsManager] or [STS].
type Source interface {
	// String names it for a person, and holds no secret.
	String() string
	read(context.Context, operator) (*value, error)
}

// A Step is a point in a credential's life.
type Step string

// The steps.
const (
	Used    Step = "use"    // the first use, before the source is read
	Failed  Step = "fail"   // the source gave nothing, or a lease could not be ended
	Leased  Step = "lease"  // a short-lived value was minted
	Revoked Step = "revoke" // its issuer has ended it
	Dropped Step = "drop"   // it is forgotten, and left to expire
)

// An Event is a step to be recorded. It holds no secret.
type Event struct {
	Step         Step
	Name, Source string
	// To is the host of a first use. It is empty if the value is revealed.
	To    string
	Lease Lease
	Error string
}

// A Lease names a short-lived value. Its id alone gives no access.
type Lease struct {
	ID string
	// Issuer is the address of the server that can end it, if one can.
	Issuer string
	// Expires is when it ends if nothing more is done.
	Expires time.Time
}

// String says what the credential is and where it goes.
func (s Spec) String() string {
	text := s.Name + " from " + s.From.String()
	if s.Send != nil {
		text += ", sent to " + s.Send.String()
	}
	return text
}

// Variables returns the names of its variables, sorted.
func (s Spec) Variables() []string { return slices.Sorted(maps.Keys(s.Env)) }

// Placeholder is the same in every task, so that a file in which one was saved
// still works when the task is resumed.
func (s Spec) Placeholder() string { return "agentgate-placeholder-" + s.Name }

func (s Spec) placeholders() (env []string) {
	for _, name := range s.Variables() {
		text, _ := s.Env[name].expand(func(string) (string, error) { return s.Placeholder(), nil })
		env = append(env, name+"="+text)
	}
	return env
}

// secrets returns what is to be masked of a value: each part that the spec uses.
func (s Spec) secrets(v *value) (secrets []string) {
	templates := slices.Collect(maps.Values(s.Env))
	if s.Send != nil {
		templates = append(templates, s.Send.Value)
	}
	for _, t := range templates {
		_, _ = t.expand(func(field string) (string, error) {
			if text, err := v.field(field); err == nil && !namesPlace(field) {
				secrets = append(secrets, text)
			}
			return "", nil
		})
	}
	secrets = append(secrets, v.secrets...)
	if s.Send != nil && s.Send.Header != "" {
		// Whole, it may be long enough to be masked where the value is not.
		if header, err := s.Send.header(v); err == nil && s.Send.Basic {
			secrets = append(secrets, strings.TrimPrefix(header, "Basic "))
		} else if err == nil && slices.ContainsFunc(secrets, func(secret string) bool { return len(secret) < redact.Shortest }) {
			secrets = append(secrets, header)
		}
	}
	return secrets
}

// namesPlace picks the fields that say whose a login is, or for what.
func namesPlace(field string) bool {
	return slices.Contains([]string{"user", "username", "host", "port", "database", "dbname", "engine", "region"}, field)
}
