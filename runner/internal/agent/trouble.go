package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"agentgate/boundary/credential"
)

// A Trouble is a model API's failure, in words for the operator.
type Trouble struct {
	// Kind is the same for failures that need telling only once.
	Kind, Cause string
	// Next is what to do before the task is resumed. It is empty if trying again may do.
	Next string
	// Rejected is set if the key is no good.
	Rejected bool
}

// Refused makes sense of a reply that is not a success, given the start of its body.
func (r Route) Refused(reply *http.Response, body []byte) Trouble {
	status := strings.TrimSpace(fmt.Sprint(reply.StatusCode, " ", http.StatusText(reply.StatusCode)))
	t := Trouble{Kind: status, Cause: fmt.Sprintf("its model API at %s answered %s", r.Base.URL, status)}
	// Gemini's API answers a bad key with 400.
	switch t.Rejected = reply.StatusCode == http.StatusUnauthorized || strings.Contains(string(body), "API_KEY_INVALID"); {
	case t.Rejected && r.Credential.From == nil:
		t.Next = "name a key in the agent's profile"
	case t.Rejected:
		t.Cause = fmt.Sprintf("its model API at %s rejected the key from %s with %s", r.Base.URL, r.Credential.From, status)
		t.Next = "renew that key"
		if variable, ok := r.Credential.From.(credential.Env); ok {
			t.Next = "set " + string(variable) + " to a key that works there"
		} else if login, ok := r.Credential.From.(credential.Login); ok {
			t.Next = "run `agentgate login " + login.Agent + "`"
		}
	case reply.StatusCode == http.StatusTooManyRequests:
		if wait := reply.Header.Get("Retry-After"); wait != "" && len(wait) < 10 && strings.Trim(wait, "0123456789") == "" {
			t.Cause += ", to be tried again in " + wait + " s"
		}
	case reply.StatusCode == http.StatusNotFound && r.URLFrom != "":
		t.Next = "check the model's name and " + r.URLFrom
	case reply.StatusCode == http.StatusPaymentRequired || reply.StatusCode == http.StatusForbidden:
		t.Next = "check the account's credit and what its key may use"
	}
	if message := messageOf(body); message != "" {
		t.Cause += ": " + message
	}
	return t
}

// Unreachable is the trouble of a request that got no reply.
func (r Route) Unreachable(err error) Trouble {
	return Trouble{Kind: "unreachable", Cause: fmt.Sprintf("its model API at %s gave no answer: %v", r.Base.URL, err)}
}

// BrokeOff is the trouble of a reply that ended early.
func (r Route) BrokeOff(err error) Trouble {
	return Trouble{Kind: "broke off", Cause: fmt.Sprintf("a reply of its model API at %s broke off: %v", r.Base.URL, err)}
}

// messageOf finds an error's words where each of the APIs puts them.
func messageOf(body []byte) string {
	const longest = 300
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &reply) // a proxy's page has none
	message := []rune(strings.TrimSuffix(strings.Join(strings.Fields(reply.Error.Message), " "), "."))
	if len(message) > longest {
		return string(message[:longest]) + "…"
	}
	return string(message)
}
