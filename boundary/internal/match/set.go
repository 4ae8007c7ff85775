package match

import "path"

// A Set holds rules by the name of their program, so that a part is matched
// only against those that could fit. The zero Set is empty.
type Set struct {
	// Rules is in the order of adding.
	Rules  []Rule
	byName map[string][]int
	// wild lists the rules with a * in their program.
	wild []int
}

// Add appends a rule.
func (s *Set) Add(r Rule) {
	if r.program.literal() {
		if s.byName == nil {
			s.byName = map[string][]int{}
		}
		name := path.Base(r.program[0])
		s.byName[name] = append(s.byName[name], len(s.Rules))
	} else {
		s.wild = append(s.wild, len(s.Rules))
	}
	s.Rules = append(s.Rules, r)
}

// Permit returns the index of a rule that permits subject, or -1.
func (s *Set) Permit(subject *Subject) int {
	for _, indexes := range [][]int{s.byName[subject.Name()], s.wild} {
		for _, i := range indexes {
			if s.Rules[i].Permits(subject) {
				return i
			}
		}
	}
	return -1
}

// Catch returns the index of the rule that catches subject best, or -1.
func (s *Set) Catch(subject *Subject) (int, Fit) {
	at, best := -1, No
	for _, indexes := range [][]int{s.byName[subject.Name()], s.byName[subject.Alias], s.wild} {
		for _, i := range indexes {
			if fit := s.Rules[i].Catches(subject); fit == Yes {
				return i, Yes
			} else if fit > best {
				at, best = i, fit
			}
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
