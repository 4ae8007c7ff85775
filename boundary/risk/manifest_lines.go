package risk

import (
	"slices"
	"strings"
)

// readGoMod reads a go.mod or a go.work.
func readGoMod(m *manifest, text []byte) error {
	var block string
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"`()", r) })
		verb := block
		if block == "" && len(words) > 0 {
			verb, words = words[0], words[1:]
		}
		if strings.Contains(line, ")") {
			block = ""
		} else if strings.Contains(line, "(") {
			block = verb
		}
		if arrow := slices.Index(words, "=>"); verb == "replace" && arrow > 0 && arrow+1 < len(words) {
			m.depend(words[0], words[arrow+1])
		} else if verb == "require" && len(words) > 0 {
			m.depend(words[0], "")
		}
	}
	return nil
}

func readRequirements(m *manifest, text []byte) error {
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(" "+line, " #")
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--hash") {
			m.require(line)
		}
	}
	return nil
}

// require takes one of Python's requirements, or one of pip's options.
func (m *manifest) require(line string) {
	line = strings.TrimSpace(line)
	name, rest := line, ""
	if end := strings.IndexAny(line, " \t[(<>=!~;@"); end >= 0 {
		name, rest = line[:end], line[end:]
	}
	if name == "" || name[0] == '-' || strings.ContainsAny(name, ":/") {
		m.depend(line, "")
		return
	}
	_, source, _ := strings.Cut(rest, "@")
	m.depend(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name)), strings.TrimSpace(source))
}

func readGemfile(m *manifest, text []byte) error {
	for line := range strings.Lines(string(text)) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'(),`, r) })
		if len(words) < 2 || words[0] != "gem" && words[0] != "source" {
			continue
		}
		var source string
		for i, word := range words[:len(words)-1] {
			if slices.Contains([]string{"git", "github", "path", "source"}, strings.Trim(word, ":")) && i > 1 {
				source = strings.Join(words[i:], " ")
				break
			}
		}
		m.depend(words[1], source)
	}
	return nil
}
