package harness

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (s *script) pattern(text string) *regexp.Regexp {
	re, err := regexp.Compile("(?m)" + text)
	s.Check(err)
	return re
}

// json matches the whole of one value in stdout against a pattern. The path is
// keys and indexes joined by dots, where "length" counts a list. A string is
// matched as its text, and anything else as JSON.
func (s *script) json(args []string) {
	value := json.RawMessage(s.ReadFile("stdout"))
	for step := range strings.SplitSeq(args[0], ".") {
		value = s.descend(value, step)
	}
	text := strings.Join(strings.Fields(string(value)), "")
	if strings.HasPrefix(text, `"`) {
		s.Check(json.Unmarshal(value, &text))
	}
	if s.pattern(`\A(?:`+args[1]+`)\z`).MatchString(text) == s.negated {
		s.Fatalf("%s is %s", args[0], text)
	}
}

func (s *script) descend(value json.RawMessage, step string) json.RawMessage {
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil && list != nil {
		if step == "length" {
			return json.RawMessage(strconv.Itoa(len(list)))
		}
		i, err := strconv.Atoi(step)
		if err != nil || i >= len(list) {
			s.Fatalf("a list of %d has no item %q", len(list), step)
		}
		return list[i]
	}
	var object map[string]json.RawMessage
	s.Check(json.Unmarshal(value, &object))
	field, ok := object[step]
	if !ok {
		s.Fatalf("there is no field %q", step)
	}
	return field
}

// capture sets a variable to what the pattern's group matches in stdout.
func (s *script) capture(args []string) {
	match := s.pattern(args[1]).FindStringSubmatch(s.ReadFile("stdout"))
	if match == nil {
		s.Fatalf("no match for %#q in stdout", args[1])
	}
	s.Setenv(args[0], match[len(match)-1])
}

// inert fails if stdout or stderr holds anything that a terminal would obey or hide.
func (s *script) inert([]string) {
	for _, stream := range []string{"stdout", "stderr"} {
		text := s.ReadFile(stream)
		if !utf8.ValidString(text) {
			s.Fatalf("%s is not UTF-8", stream)
		}
		for _, r := range text {
			if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) {
				s.Fatalf("%s holds %U", stream, r)
			}
		}
	}
}
