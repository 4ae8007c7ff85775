package match

import (
	"iter"
	"path"
	"slices"

	"agentgate/boundary/shell"
)

// A Set holds rules under words that a part must have to match them, so that
// a verdict takes no longer for the rules about other things. The zero Set is
// empty.
type Set struct {
	// Rules is in the order of adding.
	Rules  []Rule
	byName map[string][]int
	byKey  map[key][]int
	// wild lists the rules with a * in their program.
	wild []int
}

// A key is a rule's program and its last operand without a *, if it has one.
type key struct{ name, operand string }

// Add appends a rule.
func (s *Set) Add(r Rule) {
	at := len(s.Rules)
	if s.Rules = append(s.Rules, r); !r.program.literal() {
		s.wild = append(s.wild, at)
		return
	}
	if s.byName == nil {
		s.byName, s.byKey = map[string][]int{}, map[key][]int{}
	}
	k := key{name: path.Base(r.program[0])}
	for _, p := range r.operands {
		if p.literal() {
			k.operand = p[0]
		}
	}
	s.byName[k.name], s.byKey[k] = append(s.byName[k.name], at), append(s.byKey[k], at)
}

// candidates gives the index of each rule that could surely match subject or,
// with maybe, that could once its words are expanded.
func (s *Set) candidates(subject *Subject, maybe bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		all := func(indexes []int) bool { return !slices.ContainsFunc(indexes, func(i int) bool { return !yield(i) }) }
		for _, name := range []string{subject.Name(), subject.Alias} {
			// Past this many words, trying each rule once is the less work.
			if maybe || len(subject.Words) > len(s.byName[name]) {
				if !all(s.byName[name]) {
					return
				}
				continue
			}
			for _, w := range subject.Words[1:] {
				if !all(s.byKey[key{name, w.Text}]) {
					return
				}
			}
			if !all(s.byKey[key{name: name}]) {
				return
			}
		}
		all(s.wild)
	}
}

// Permit returns the index of a rule that permits subject, or -1.
func (s *Set) Permit(subject *Subject) int {
	for i := range s.candidates(subject, false) {
		if s.Rules[i].Permits(subject) {
			return i
		}
	}
	return -1
}

// Catch returns the index of the rule that catches subject best, or -1.
func (s *Set) Catch(subject *Subject) (int, Fit) {
	at, best := -1, No
	for i := range s.candidates(subject, slices.ContainsFunc(subject.Words, func(w shell.Word) bool { return w.Dynamic })) {
		if fit := s.Rules[i].Catches(subject); fit == Yes {
			return i, Yes
		} else if fit > best {
			at, best = i, fit
		}
	}
	return at, best
}

// Including returns the index of the first rule that includes r, or -1.
func (s *Set) Including(r *Rule) int {
	for _, indexes := range [][]int{s.wild, s.byName[path.Base(r.program[0])]} {
		for _, i := range indexes {
			if s.Rules[i].Includes(r) {
				return i
			}
		}
	}
	return -1
}

// Names reports whether a rule may be about the same program as r.
func (s *Set) Names(r *Rule) bool {
	return len(s.wild) > 0 || len(s.byName[path.Base(r.program[0])]) > 0 || !r.program.literal() && len(s.Rules) > 0
}
