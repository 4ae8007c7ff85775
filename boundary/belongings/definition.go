package belongings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentgate/boundary/internal/settings"
	"agentgate/boundary/redact"
)

// A definition is a server as one of the agents writes it. They differ in the
// names of keys, and no name has two meanings.
type definition struct {
	User
	masker *redact.Masker
	file   string
	key    []string
	table  settings.Table

	name        string
	tool        toolEntry
	credentials map[string]credentialEntry
	secrets     []string
}

type toolEntry struct {
	Command     []string          `yaml:"command,omitempty,flow"`
	URL         string            `yaml:"url,omitempty"`
	Sandbox     *bool             `yaml:"sandbox,omitempty"`
	Env         map[string]string `yaml:"env,omitempty"`
	Credentials []string          `yaml:"credentials,omitempty,flow"`
	Default     string            `yaml:"default"`
	Allow       []string          `yaml:"allow,flow"`
	Ask         []string          `yaml:"ask,omitempty,flow"`
	Deny        []string          `yaml:"deny,omitempty,flow"`
}

type credentialEntry struct {
	From source            `yaml:"from,flow"`
	Send map[string]string `yaml:"send,omitempty,flow"`
	Env  string            `yaml:"env,omitempty"`
}

type source struct {
	Env     string   `yaml:"env,omitempty"`
	Setting *setting `yaml:"setting,omitempty"`
}

type setting struct {
	File string   `yaml:"file"`
	Key  []string `yaml:"key"`
}

func (d *definition) text(keys ...string) (text string) {
	for _, key := range keys {
		text = cmp.Or(text, settings.At[string](d.table, key))
	}
	return text
}

func (d *definition) words(keys ...string) (words []string) {
	for _, key := range keys {
		if word, ok := d.table[key].(string); ok {
			words = append(words, word)
		}
		for _, item := range settings.At[[]settings.Value](d.table, key) {
			words = append(words, fmt.Sprint(item))
		}
	}
	return words
}

// each visits the members of the tables under keys, in order.
func (d *definition) each(visit func(key, name, value string), keys ...string) {
	for _, key := range keys {
		members := settings.At[settings.Table](d.table, key)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			visit(key, name, fmt.Sprint(members[name]))
		}
	}
}

// expand fills in a text's variables, and reports whether the result is secret.
func (d *definition) expand(text string) (_ string, secret bool) {
	text = settings.Expand(text, func(name string) string {
		secret = secret || redact.NamesSecret(name)
		return d.getenv(name)
	})
	return text, secret || looksSecret(d.masker, text)
}

func (d *definition) server() (Server, error) {
	const longest = 32
	spelt := strings.FieldsFunc(d.key[len(d.key)-1], func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	d.name = cmp.Or(strings.Join(spelt, "_"), "server")
	d.name = strings.TrimSuffix(d.name[:min(len(d.name), longest)], "_")
	d.tool = toolEntry{Default: "ask", Allow: []string{}, Ask: d.words("enabled_tools", "includeTools"), Deny: d.words("disabled_tools", "excludeTools")}
	if d.tool.Ask != nil {
		d.tool.Default = "deny"
	}
	d.credentials = map[string]credentialEntry{}
	var err error
	switch address, kind := d.text("httpUrl", "url"), d.text("type"); {
	case kind == "sse" || kind == "ws":
		err = fmt.Errorf("the gateway speaks streamable HTTP, and not %s", kind)
	case d.text("cwd") != "" || d.text("headersHelper", "http_headers_helper") != "":
		err = errors.New("a policy has no key for its folder or its helper")
	case address != "":
		err = d.remote(address)
	default:
		err = d.local()
	}
	if err != nil {
		return Server{}, err
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(struct {
		Tools       map[string]toolEntry       `yaml:"tools"`
		Credentials map[string]credentialEntry `yaml:"credentials,omitempty"`
	}{map[string]toolEntry{d.name: d.tool}, d.credentials})
	return Server{Name: d.name, Command: d.tool.Command, URL: d.tool.URL, Secrets: d.secrets, entry: text.Bytes()}, err
}

// local leaves the server on the host, where it has the files and the network that it was set up with.
func (d *definition) local() error {
	d.tool.Sandbox, d.tool.Env = new(false), map[string]string{}
	for _, word := range d.words("command", "args") {
		word, secret := d.expand(word)
		if d.tool.Command = append(d.tool.Command, word); secret || looksSecret(d.masker, strings.Join(d.tool.Command, " ")) {
			return errors.New("its arguments seem to hold a secret, which would reach the journal; move that to its env")
		}
	}
	if d.tool.Command == nil || d.tool.Command[0] == "" {
		return errors.New("it has neither a command nor a URL")
	}
	d.each(func(key, name, value string) {
		if value, secret := d.expand(value); secret || value != "" && redact.NamesSecret(name) {
			d.credential(name, credentialEntry{From: d.at(key, name), Env: name})
		} else {
			d.tool.Env[name] = value
		}
	}, "env", "environment")
	return nil
}

func (d *definition) remote(address string) error {
	address, secret := d.expand(address)
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return errors.New("its URL is not an http or https one")
	} else if secret || u.User != nil {
		return errors.New("its URL seems to hold a secret, which would reach the journal; move that to a header")
	}
	d.tool.URL = address
	send := func(header, template string, from source) {
		d.credential(header, credentialEntry{From: from, Send: map[string]string{"to": u.Scheme + "://" + u.Host + u.Path, "header": header + ": " + template}})
	}
	d.each(func(key, name, _ string) {
		if !slices.Contains([]string{"accept", "content-type", "user-agent"}, strings.ToLower(name)) {
			send(name, "{}", d.at(key, name))
		}
	}, "headers", "http_headers")
	d.each(func(_, name, variable string) { send(name, "{}", source{Env: variable}) }, "env_http_headers")
	if variable := d.text("bearer_token_env_var"); variable != "" {
		send("Authorization", "Bearer {}", source{Env: variable})
	}
	return nil
}

func (d *definition) at(keys ...string) source {
	return source{Setting: &setting{d.file, slices.Concat(d.key, keys)}}
}

func (d *definition) credential(what string, entry credentialEntry) {
	name := fmt.Sprintf("mcp-%s-%d", d.name, len(d.secrets)+1)
	d.credentials[name], d.tool.Credentials, d.secrets = entry, append(d.tool.Credentials, name), append(d.secrets, what)
}
