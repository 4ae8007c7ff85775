package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A step is one line of a script. docs/testing.md lists the verbs.
type step struct {
	verb    string
	name    string // of a tool or a file
	text    string
	pattern *regexp.Regexp
	numbers [2]int
	always  bool
}

// replies reports whether the step answers a request, as opposed to preparing the answer.
func (s step) replies() bool {
	return !slices.Contains([]string{"expect", "wait", "hold", "usage", "with"}, s.verb)
}

func parse(script string) (steps []step, err error) {
	for i, line := range strings.Split(script, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		times := 1
		if rest, ok := strings.CutPrefix(line, "repeat "); ok {
			count, rest, _ := strings.Cut(rest, " ")
			if times, err = strconv.Atoi(count); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			line = rest
		}
		for n := range times {
			s, err := parseStep(strings.ReplaceAll(line, "{n}", strconv.Itoa(n+1)))
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
			steps = append(steps, s)
		}
	}
	return steps, nil
}

func parseStep(line string) (s step, err error) {
	line, s.always = strings.CutPrefix(line, "always ")
	s.verb, s.text, _ = strings.Cut(line, " ")
	if s.always && !s.replies() {
		return s, errors.New("only a step that replies can follow always")
	}
	switch s.verb {
	case "say", "run", "with", "wait", "hold", "break":
	case "write":
		s.name, s.text, _ = strings.Cut(s.text, " ")
		s.text = strings.ReplaceAll(s.text, `\n`, "\n")
	case "call":
		if s.name, s.text, _ = strings.Cut(s.text, " "); !json.Valid([]byte(s.text)) {
			err = errors.New("a tool's arguments must be JSON")
		}
	case "expect":
		s.pattern, err = regexp.Compile(s.text)
	case "status":
		s.numbers[0], err = strconv.Atoi(s.text)
	case "usage":
		_, err = fmt.Sscan(s.text, &s.numbers[0], &s.numbers[1])
	default:
		err = fmt.Errorf("there is no step %q", s.verb)
	}
	return s, err
}
