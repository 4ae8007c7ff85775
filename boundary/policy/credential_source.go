package policy

import (
	"encoding/json"
	"net/url"
	"path"
	"strings"
	"time"

	"agentgate/boundary/credential"
	"agentgate/boundary/internal/yamltree"
)

// secretSource reads a credential's from key.
func (d *decoder) secretSource(v value) (source credential.Source) {
	known := fields{}
	for key, read := range map[string]func(value) credential.Source{
		"env":     func(v value) credential.Source { return credential.Env(d.variable(v)) },
		"file":    func(v value) credential.Source { return credential.File(d.filled(v)) },
		"command": d.secretCommand, "setting": d.setting, "keyring": d.keyring, "vault": d.vault, "aws_secret": d.awsSecret, "aws_sts": d.awsSTS,
	} {
		known[key] = func(item value) {
			if source != nil {
				d.fail(item, "keep one of them", "%s names two sources", v.path)
			}
			source = read(item)
		}
	}
	d.fields(v, known)
	return source
}

func (d *decoder) filled(v value) string {
	text := d.text(v)
	if strings.TrimSpace(text) == "" {
		d.fail(v, "give it a value", "%s is empty", v.path)
	}
	return text
}

func (d *decoder) into(text *string) func(value) { return func(v value) { *text = d.filled(v) } }

func (d *decoder) secretCommand(v value) credential.Source {
	if v.Kind != yamltree.List {
		return credential.Command{"sh", "-c", d.filled(v)}
	}
	var command credential.Command
	d.items(v, func(v value) { command = append(command, d.text(v)) })
	switch {
	case len(command) == 0 || command[0] == "":
		d.fail(v, "write such as [gh, auth, token]", "%s has no program", v.path)
	case strings.Contains(command[0], "/") && !path.IsAbs(command[0]) && !strings.HasPrefix(command[0], "~/"):
		d.fail(v, "name a program on the PATH, or start with / or ~/", "%s would run a file of the project as you, with no decision", v.path)
	}
	return command
}

func (d *decoder) keyring(v value) credential.Source {
	const hint = "write the item's attributes, such as {service: github, username: me}"
	item := credential.Keyring{}
	d.entries(v, hint, func(key, v value) { item[key.Text] = d.text(v) })
	if len(item) == 0 {
		d.fail(v, hint, "%s names no item", v.path)
	}
	return item
}

func (d *decoder) address(address *string) func(value) {
	return func(v value) {
		*address = d.text(v)
		if u, err := url.Parse(*address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			d.fail(v, "write such as https://vault.example.com:8200, with no password", "%s is not a server's address", v.path)
		}
	}
}

// within reads a duration that has bounds.
func (d *decoder) within(duration *time.Duration, least, most time.Duration) func(value) {
	return func(v value) {
		if *duration = d.duration(v); *duration < least || *duration > most {
			d.fail(v, "write a time from "+least.String()+" to "+most.String(), "%s cannot be %s", v.path, v.Text)
		}
	}
}

// needing reads a mapping that must have one key, or that key's value alone.
func (d *decoder) needing(v value, key string, text *string, known fields) {
	if known[key] = d.into(text); v.Kind == yamltree.Scalar {
		known[key](v)
	} else if d.fields(v, known); *text == "" {
		d.fail(v, "add "+key+": to it", "%s has no %s", v.path, key)
	}
}

func (d *decoder) vault(v value) credential.Source {
	var s credential.Vault
	d.needing(v, "path", &s.Path, fields{"field": d.into(&s.Field), "address": d.address(&s.Address), "grace": d.within(&s.Grace, 3*time.Second, 24*time.Hour)})
	return s
}

func (d *decoder) aws(a *credential.AWS, known fields) fields {
	known["region"], known["endpoint"], known["profile"] = d.into(&a.Region), d.address(&a.Endpoint), d.into(&a.Profile)
	return known
}

func (d *decoder) awsSecret(v value) credential.Source {
	var s credential.SecretsManager
	d.needing(v, "id", &s.ID, d.aws(&s.AWS, fields{"field": d.into(&s.Field)}))
	return s
}

func (d *decoder) awsSTS(v value) credential.Source {
	var s credential.STS
	d.needing(v, "role", &s.Role, d.aws(&s.AWS, fields{
		"duration": d.within(&s.Duration, 15*time.Minute, 12*time.Hour),
		"policy":   func(v value) { s.Policy = d.sessionPolicy(v) },
	}))
	return s
}

// sessionPolicy takes JSON, or the same written as YAML.
func (d *decoder) sessionPolicy(v value) string {
	text := v.Text
	if v.Kind == yamltree.Mapping {
		text = asJSON(v.Node)
	}
	var policy struct{ Statement json.RawMessage }
	if json.Unmarshal([]byte(text), &policy) != nil || policy.Statement == nil {
		d.fail(v, "write a policy of IAM, with Version and Statement, in YAML or as JSON text", "%s is not a session policy", v.path)
	}
	return text
}

// asJSON writes each scalar as a string, which IAM takes for any value.
func asJSON(n *yamltree.Node) string {
	items := make([]string, len(n.Items))
	for i, item := range n.Items {
		if items[i] = asJSON(item); n.Kind == yamltree.Mapping {
			items[i] = asJSON(n.Keys[i]) + ":" + items[i]
		}
	}
	switch n.Kind {
	case yamltree.Mapping:
		return "{" + strings.Join(items, ",") + "}"
	case yamltree.List:
		return "[" + strings.Join(items, ",") + "]"
	}
	text, _ := json.Marshal(n.Text) // a string always has an encoding
	return string(text)
}
