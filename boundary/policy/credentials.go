package policy

import (
	"reflect"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"agentgate/boundary/credential"
	"agentgate/boundary/internal/yamltree"
	"agentgate/boundary/redact"
)

// Credentials returns those of the project's credentials that every other layer
// permits, in the order of its policy.
func (p *Policy) Credentials() (specs []credential.Spec) {
	for _, spec := range p.layers[0].credentials {
		if spec, ok := p.Credential(spec.Name); ok {
			specs = append(specs, spec)
		}
	}
	return specs
}

// Credential returns one of [Policy.Credentials].
func (p *Policy) Credential(name string) (credential.Spec, bool) {
	spec, _ := specNamed(p.layers[0].credentials, name)
	if spec.From == nil {
		return spec, false
	}
	_, runs := spec.From.(credential.Command)
	for _, l := range p.layers[1:] {
		bound, listed := specNamed(l.credentials, name)
		switch {
		case l.credentials == nil:
		case !listed, bound.From != nil && (!reflect.DeepEqual(spec.From, bound.From) || !spec.Send.Within(bound.Send)):
			return spec, false
		case bound.Send != nil:
			spec.Sealed = true // the layer has said where it may go
		}
	}
	// A ceiling that forbids host commands is not to be got round by a source.
	if runs && p.ceiling.credentials == nil && p.ceiling.commands.fallback == Deny {
		return spec, false
	}
	return spec, true
}

func specNamed(specs []credential.Spec, name string) (credential.Spec, bool) {
	if i := slices.IndexFunc(specs, func(s credential.Spec) bool { return s.Name == name }); i >= 0 {
		return specs[i], true
	}
	return credential.Spec{}, false
}

// credentials gives a spec without a source for a name that is permitted
// whatever it stands for.
func (d *decoder) credentials(v value) []credential.Spec {
	const hint = `write {from: {env: TOKEN}, send: {to: api.example.com}, env: TOKEN}`
	specs := []credential.Spec{}
	d.entries(v, "write each name as a key, with from, send and env below it", func(key, v value) {
		spec := credential.Spec{Name: d.name(key)}
		if v.Kind != yamltree.Scalar || v.Text != anyValue {
			var send value
			d.fields(v, fields{
				"from": func(v value) { spec.From = d.secretSource(v) },
				"send": func(v value) { spec.Send, send = d.send(v), v },
				"env":  func(v value) { spec.Env = d.variables(v) },
			})
			if spec.From == nil {
				d.fail(key, hint, "%s has no source", key.path)
			}
			d.complete(&spec, send)
			if spec.Send == nil && len(spec.Env) == 0 {
				d.fail(key, hint, "%s has neither send nor env, so nothing could use it", key.path)
			}
		}
		specs = append(specs, spec)
	})
	return specs
}

// complete fills in what follows from a credential's source.
func (d *decoder) complete(spec *credential.Spec, send value) {
	sts, signs := spec.From.(credential.STS)
	if signs && spec.Env == nil {
		spec.Env = sts.Env()
	}
	switch s := spec.Send; {
	case s == nil:
	case signs && s.Header != "":
		d.fail(send, "keep only to", "keys from aws_sts sign a request, and go in no header")
	case !signs && s.Header == "":
		s.Header, s.Value = "Authorization", "Bearer {}"
	}
}

func (d *decoder) send(v value) *credential.Send {
	s := &credential.Send{}
	var fetches, others bool
	to := func(seen *bool, parse func(string) (credential.Destination, error)) func(value) {
		return func(v value) {
			d.oneOrMore(v, func(v value) {
				destination, err := parse(d.pattern(v))
				if err != nil {
					d.fail(v, `write such as "api.example.com" or "GET api.example.com:8443/repos/**"`, "%q is not a valid destination: %v", v.Text, err)
				}
				s.To, *seen = append(s.To, destination), true
			})
		}
	}
	as := func(v value, header, template, example string) {
		if s.Header != "" {
			d.fail(v, "keep one of them", "a credential is sent in a header or as basic, and not both")
		}
		s.Header, s.Value = header, credential.Template(template)
		if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(template) || !s.Value.Refers() || s.Basic && !strings.Contains(template, ":") {
			d.fail(v, "write such as "+example+", where {} stands for the value", "%s is not valid", v.path)
		}
	}
	d.fields(v, fields{
		"to":  to(&others, credential.ParseDestination),
		"git": to(&fetches, credential.ParseRepository),
		"header": func(v value) {
			name, template, _ := strings.Cut(d.text(v), ":")
			as(v, name, strings.TrimSpace(template), `"Authorization: Bearer {}"`)
		},
		"basic": func(v value) { s.Basic = true; as(v, "Authorization", d.text(v), `"user:{}"`) },
	})
	if len(s.To) == 0 {
		d.fail(v, "add to: HOST, or git: HOST/REPOSITORY", "%s names no destination", v.path)
	}
	if s.Header == "" && fetches && !others {
		s.Header, s.Value, s.Basic = "Authorization", "x-access-token:{}", true
	}
	return s
}

// oneOrMore is items for a list that may be written as its only item.
func (d *decoder) oneOrMore(v value, read func(value)) {
	if v.Kind == yamltree.Scalar {
		read(v)
	} else {
		d.items(v, read)
	}
}

func (d *decoder) variables(v value) map[string]credential.Template {
	if v.Kind == yamltree.Scalar {
		return map[string]credential.Template{d.variable(v): "{}"}
	}
	templates := map[string]credential.Template{}
	d.entries(v, `write a variable's name, or such as {PGUSER: "{username}", PGPASSWORD: "{password}"}`, func(key, v value) {
		templates[d.variable(key)] = credential.Template(d.text(v))
	})
	return templates
}

// variable reads a variable's name. An error does not quote it, as it may be a
// secret that was put there by mistake.
func (d *decoder) variable(v value) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	name := d.text(v)
	if name == "" || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789") != "" {
		d.fail(v, "write the name alone, of letters, digits and _, with no $", "%s is not a valid name for a variable", v.path)
	}
	return name
}

func (d *decoder) personal(v value) (kinds []redact.Personal) {
	d.items(v, func(v value) {
		kinds = append(kinds, oneOf(d, v, redact.Card, redact.Email, redact.IBAN, redact.Phone, redact.SSN))
	})
	return kinds
}

// Redacts returns the kinds of personal data that any layer wants masked.
func (p *Policy) Redacts() (kinds []redact.Personal) {
	for i := range p.layers {
		kinds = append(kinds, p.layers[i].redact...)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (p *Policy) summariseSecrets(add func(string, ...string)) {
	for _, written := range p.layers[0].credentials {
		if spec, ok := p.Credential(written.Name); ok {
			add("credential", spec.String())
		} else {
			add("credential", written.Name+" is not permitted by the ceiling, role or phase")
		}
	}
	for _, a := range p.layers[0].actions {
		if why := p.withholds(a); why == "" {
			add("action", a.String())
		} else {
			add("action", a.Name+" is denied, as "+why)
		}
	}
	var kinds []string
	for _, kind := range p.Redacts() {
		kinds = append(kinds, string(kind))
	}
	add("redact", kinds...)
}
