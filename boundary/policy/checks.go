package policy

import (
	"slices"

	"agentgate/boundary/internal/yamltree"
)

// A Check is a command that judges a proposed change, in a fresh sandbox.
type Check struct {
	Name    string
	Command []string
	// Auto is set if it runs on each new proposal without being asked for.
	Auto bool
}

// Checks returns the project's checks, in the order of its policy.
func (p *Policy) Checks() []Check { return slices.Clone(p.project.checks) }

func (d *decoder) checks(v value) (checks []Check) {
	const hint = `write {test: "go test ./..."}, or {test: {run: "go test ./...", auto: true}}`
	d.entries(v, hint, func(key, v value) {
		c := Check{Name: d.name(key)}
		run := func(v value) { c.Command = d.commandLine(v) }
		if v.Kind == yamltree.Mapping {
			d.fields(v, fields{"run": run, "auto": func(v value) { c.Auto = oneOf(d, v, "true", "false") == "true" }})
		} else {
			run(v)
		}
		if len(c.Command) == 0 || c.Command[0] == "" {
			d.fail(key, hint, "%s has no command", key.path)
		}
		checks = append(checks, c)
	})
	return checks
}
