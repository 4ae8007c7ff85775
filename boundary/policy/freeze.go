package policy

import (
	"encoding/json"
	"fmt"
)

// Freeze returns all that p was compiled from, with its ceiling, presets,
// roles and phases, so that a task keeps its rules whatever happens to the
// files. Grants and the [Task] are not part of it.
func (p *Policy) Freeze() []byte {
	data, err := json.Marshal(p.recipe)
	if err != nil {
		panic(err) // a recipe holds only text and numbers
	}
	return data
}

// Thaw compiles what [Policy.Freeze] returned. It reads no file.
func Thaw(frozen []byte) (*Policy, error) {
	var r recipe
	if err := json.Unmarshal(frozen, &r); err != nil {
		return nil, damaged(err.Error())
	}
	if r.Source.IsZero() || r.Presets == nil || max(r.Source.Line, r.Ceiling.Line) > maxMarkdown {
		return nil, damaged("it is not whole")
	}
	p, err := compile(r)
	if err != nil {
		return nil, err
	}
	return p.Like(&Policy{recipe: r})
}

// Like returns p narrowed as other is: by its roles and phases, and as a child's.
func (p *Policy) Like(other *Policy) (_ *Policy, err error) {
	r := other.recipe
	if r.Child {
		p, err = p.Child("", "")
	}
	for _, role := range r.Roles {
		if err == nil {
			p, err = p.Tighten(role, "")
		}
	}
	for _, phase := range r.Phases {
		if err == nil {
			p, err = p.Tighten("", phase)
		}
	}
	return p, err
}

func damaged(cause string) error {
	return &Error{Message: fmt.Sprintf("the task's stored policy is damaged: %s", cause), Hint: "start a new task"}
}
