package policy

import (
	"net/url"
	"strconv"

	"golang.org/x/net/http/httpguts"
)

// A Login says how an agent logs in to a subscription by OAuth.
type Login struct {
	// Args follow the program. They are nil if it has no login that agentgate can keep.
	Args []string
	// Instead is the next step for someone whose login cannot work.
	Instead string
	// TokenURL is the token endpoint as the profile gives it, and Token that as a sandbox reaches it.
	TokenURL string
	Token    *url.URL
	// Network holds the rules of what the login may reach.
	Network []string
	// Port is where it waits for the operator's browser, or zero.
	Port int
	// Claims gives, for each header that goes with the token, its path in the identity token.
	Claims map[string][]string
	// Model is the way that the token is used. It has no Key.
	Model Model
}

func (d *decoder) login(v value) (l Login) {
	words := func(v value) (list []string) {
		d.oneOrMore(v, func(v value) { list = append(list, d.text(v)) })
		return list
	}
	d.fields(v, fields{
		"args":    func(v value) { l.Args = words(v) },
		"instead": d.into(&l.Instead),
		"token_url": func(v value) {
			base, err := ParseBase(d.text(v))
			if err != nil {
				d.fail(v, "write such as https://auth.example.com/oauth/token", "%s is not valid: %v", v.path, err)
				return
			}
			l.TokenURL, l.Network = v.Text, append(l.Network, base.to.Address())
			l.Token, _ = url.Parse(base.URL) // it has parsed once
		},
		"network": func(v value) { l.Network = append(l.Network, d.destinations(v)...) },
		"port": func(v value) {
			port, err := strconv.ParseUint(d.text(v), 10, 16)
			if l.Port = int(port); err != nil || port == 0 {
				d.fail(v, "write one from 1 to 65535", "%q is not a port", v.Text)
			}
		},
		"claims": func(v value) {
			l.Claims = map[string][]string{}
			d.entries(v, "write such as {X-Account: [account, id]}", func(key, v value) {
				if l.Claims[key.Text] = words(v); !httpguts.ValidHeaderFieldName(key.Text) {
					d.fail(key, "write a header's name", "%q cannot name a header", key.Text)
				}
			})
		},
		"model": func(v value) { l.Model = d.model(v) },
	})
	if l.Args != nil && (l.Token == nil || l.Model.URL == "") {
		d.fail(v, "add both, or remove args", "%s needs a token_url and a model", v.path)
	}
	return l
}
