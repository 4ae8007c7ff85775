package belongings

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"agentgate/boundary/internal/settings"
	"agentgate/boundary/redact"
)

const isCredential = "it looks like a credential"

// settings brings a file without what the profile omits or sets, and without credentials.
func (g *gatherer) settings(p place) {
	var table settings.Table
	var data []byte
	err := g.private(p.host, resolved(p.host))
	if err == nil {
		table, err = settings.Read(p.host)
	}
	if err == nil {
		for _, key := range g.serverKeys() {
			delete(settings.At[settings.Table](table, key[:len(key)-1]...), key[len(key)-1])
		}
		g.sift(p.host, nil, table)
		data, err = settings.Encode(p.host, table)
	}
	if err != nil {
		g.leave(p.host, "", reason(err))
		return
	}
	g.Items = append(g.Items, Item{Path: p.inside, Files: []File{{Data: data}}, settings: true})
}

// Beneath returns the text of a profile's file at the item's place, with the item's
// settings where the profile has none. An item that is no settings file adds nothing.
func (item Item) Beneath(text string) (string, error) {
	if !item.settings {
		return text, nil
	}
	data, err := settings.Merge(item.Path, item.Files[0].Data, []byte(text))
	return string(data), err
}

// sift takes out of the table at keys what must stay behind.
func (g *gatherer) sift(file string, keys []string, table settings.Table) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		at := append(slices.Clip(keys), key)
		why := notInside
		if !g.omits(at) {
			table[key], why = g.sifted(file, at, table[key])
		}
		if why != "" {
			delete(table, key)
			g.leave(file, strings.Join(at, "."), why)
		}
	}
}

// sifted returns what may come of a value, or why none of it may.
func (g *gatherer) sifted(file string, keys []string, value settings.Value) (_ settings.Value, why string) {
	key := keys[len(keys)-1]
	named := redact.NamesSecret(key) || strings.HasSuffix(strings.ToLower(key), "headers")
	switch v := value.(type) {
	case string:
		if named || looksSecret(g.masker, v) {
			return nil, isCredential
		}
	case settings.Table:
		if named {
			return nil, isCredential
		}
		g.sift(file, keys, v)
	case []settings.Value:
		kept := []settings.Value{}
		for _, item := range v {
			if item, why := g.sifted(file, keys, item); why == "" {
				kept = append(kept, item)
			}
		}
		if len(kept) < len(v) {
			g.leave(file, "some of "+strings.Join(keys, "."), isCredential)
		}
		return kept, ""
	case bool, nil:
	default: // a number, which under a name such as token_limit is a count
		if named && endsAsSecret(key) {
			return nil, isCredential
		}
	}
	return value, ""
}

func endsAsSecret(key string) bool {
	return slices.ContainsFunc([]string{"pass", "passwd", "password", "pwd", "secret", "token", "key"}, func(end string) bool {
		return strings.HasSuffix(strings.ToLower(key), end)
	})
}

func (g *gatherer) omits(keys []string) bool {
	if len(keys) == 2 && keys[0] == "env" && g.sets(keys[1]) {
		return true
	}
	return slices.ContainsFunc(g.Agent.Bring.Omit, func(pattern string) bool {
		return slices.EqualFunc(strings.Split(pattern, "."), keys, func(pattern, key string) bool {
			ok, _ := path.Match(pattern, strings.ReplaceAll(key, "/", "_"))
			return ok
		})
	})
}

// sets reports whether a variable is one that the profile or the sandbox decides.
func (g *gatherer) sets(variable string) bool {
	_, set := g.Agent.Env[variable]
	upper := strings.ToUpper(variable)
	return set || upper == "PATH" || upper == "HOME" || strings.HasPrefix(upper, "AGENTGATE_") || strings.HasSuffix(upper, "_PROXY") ||
		strings.HasPrefix(upper, "SSL_CERT_") || upper == "NODE_EXTRA_CA_CERTS"
}

// looksSecret errs towards yes: a setting that stays behind is listed, and a secret that comes is not.
func looksSecret(masker *redact.Masker, text string) bool {
	runs := strings.FieldsFunc(text, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
	random := func(run string) bool {
		return len(run) >= 20 && strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	}
	if slices.ContainsFunc(runs, random) || masker.Find([]byte(text)) != nil || new(redact.Masker).String(text) != text {
		return true
	}
	if !strings.ContainsAny(text, "=:-") {
		return false
	}
	// Such as --token VALUE, ?key=VALUE or Authorization: Bearer VALUE.
	return slices.ContainsFunc(regexp.MustCompile(`([\w-]+)(?:=|: )[^\s&*$]{6}|--([\w-]+) [^\s*$-]\S{5}`).FindAllStringSubmatch(text, -1), func(pair []string) bool {
		return redact.NamesSecret(pair[1] + pair[2])
	})
}
