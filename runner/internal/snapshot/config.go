package snapshot

import (
	"fmt"
	"strings"
)

// A configEntry is one setting of git's. Its key is lower case, but for a subsection.
type configEntry struct {
	file       string // empty if it came from the environment
	key, value string
}

// parseConfig reads what `git config --list --show-origin --null` prints.
func parseConfig(listing string) (entries []configEntry) {
	for fields := strings.Split(listing, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		e := configEntry{key: key, value: value}
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			e.file = file
		}
		entries = append(entries, e)
	}
	return entries
}

// generateConfig writes a snapshot's configuration. It takes entries from an
// allow list, on which nothing names a program or holds a secret.
func generateConfig(entries []configEntry, user string) []byte {
	// Git cannot commit without a name, and the operator's follows if they have one.
	all := []configEntry{{key: "user.name", value: user}, {key: "user.email", value: user + "@localhost"}}
	for _, e := range entries {
		if e, ok := carried(e); ok {
			all = append(all, e)
		}
	}
	all = append(all,
		configEntry{key: "core.bare", value: "false"},
		// Copies have other inodes and ctimes than the index recorded.
		configEntry{key: "core.checkstat", value: "minimal"},
		configEntry{key: "core.trustctime", value: "false"},
		// The cache in the index may name files that the snapshot leaves out.
		configEntry{key: "core.untrackedcache", value: "false"},
		// Repacking would copy all of history into the stage.
		configEntry{key: "gc.auto", value: "0"},
		configEntry{key: "maintenance.auto", value: "false"},
	)

	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var text []byte
	var last string
	for _, e := range all {
		section, subsection, name := splitKey(e.key)
		if subsection != "" {
			section += ` "` + quote.Replace(subsection) + `"`
		}
		if section != last {
			text, last = fmt.Appendf(text, "[%s]\n", section), section
		}
		text = fmt.Appendf(text, "\t%s = \"%s\"\n", name, quote.Replace(e.value))
	}
	return text
}

// carried returns an entry as the snapshot may have it, if it may.
func carried(e configEntry) (_ configEntry, ok bool) {
	section, subsection, name := splitKey(e.key)
	if strings.Contains(subsection, "://") {
		return e, false
	}
	if subsection != "" {
		section += ".*"
	}
	switch section + "." + name {
	case "remote.*.url", "remote.*.pushurl", "submodule.*.url", "branch.*.remote", "extensions.partialclone":
		e.value = withoutSecrets(e.value)
		return e, e.value != ""
	case "user.name", "user.email":
		return e, e.value != ""
	case "core.repositoryformatversion", "extensions.objectformat", "init.defaultbranch",
		"core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode",
		"core.autocrlf", "core.eol", "core.safecrlf", "core.whitespace", "core.quotepath", "core.abbrev",
		"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse",
		"remote.*.fetch", "remote.*.promisor", "remote.*.partialclonefilter", "branch.*.merge",
		"submodule.active", "submodule.*.active", "submodule.*.ignore":
		return e, true
	}
	return e, false
}

func splitKey(key string) (section, subsection, name string) {
	section, name, _ = strings.Cut(key, ".")
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		return section, name[:i], name[i+1:]
	}
	return section, "", name
}

// withoutSecrets strips a remote's address of its user, password and query. It
// returns nothing for an address whose parts it cannot tell apart.
func withoutSecrets(address string) string {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL {
		user, _, hasUser := strings.Cut(address, "@")
		if strings.Contains(address, "::") || hasUser && strings.Contains(user, ":") {
			return ""
		}
		return address
	}
	if strings.Contains(scheme, ":") { // an argument to a remote helper
		return ""
	}
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		if strings.Contains(rest[i:], "@") {
			return ""
		}
		rest = rest[:i]
	}
	if i := strings.LastIndexByte(rest, '@'); i >= 0 && scheme != "file" {
		if isLogin := scheme == "ssh" && !strings.Contains(rest[:i], ":"); !isLogin {
			rest = rest[i+1:]
		}
	}
	return scheme + "://" + rest
}
