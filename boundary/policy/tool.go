package policy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentgate/boundary/internal/rego"
)

// toolSeparator joins a server's name to its tool's.
const toolSeparator = "__"

// ToolName returns the name under which a server's tool is offered.
func ToolName(server, tool string) string { return server + toolSeparator + toolSpelling(tool) }

// ServerOf returns the server that an offered name belongs to.
func ServerOf(name string) string {
	server, _, _ := strings.Cut(name, toolSeparator)
	return server
}

// toolSpelling keeps to the characters that every model's API takes in a name.
func toolSpelling(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' {
			return r
		}
		return '_'
	}, name)
}

// toolRules give the verdicts on the tools of one server.
type toolRules struct {
	// fallback is that of the default key, and zero if it is unset.
	fallback         finding
	allow, ask, deny []toolPattern
	constraints      []constraint
}

// A toolPattern matches tools by their own names, without the server's.
type toolPattern struct {
	wildcard
	origin
}

func (d *decoder) toolRuleFields(r *toolRules) fields {
	list := func(into *[]toolPattern) func(value) {
		return func(v value) { d.items(v, func(v value) { *into = append(*into, d.toolPattern(v)) }) }
	}
	return fields{
		"allow": list(&r.allow), "ask": list(&r.ask), "deny": list(&r.deny),
		"default": func(v value) {
			r.fallback = finding{verdict: oneOf(d, v, Allow, Ask, Deny), rule: d.origin(v, v.Text).rule}
		},
		"arguments": func(v value) { r.constraints = d.constraints(v) },
	}
}

func (d *decoder) toolPattern(v value) toolPattern {
	pieces := newWildcard(d.pattern(v))
	if v.Text == "" || strings.ContainsAny(v.Text, " ?[]{},") {
		d.fail(v, `write one tool's name an item, with * for any text, such as "read_*"`, "%q is not a pattern for a tool's name", v.Text)
	}
	for i, piece := range pieces {
		pieces[i] = toolSpelling(piece)
	}
	return toolPattern{pieces, d.origin(v, v.Text)}
}

func (r *toolRules) summary() (items []string) {
	for i, list := range [][]toolPattern{r.allow, r.ask, r.deny} {
		for _, pattern := range list {
			items = append(items, []string{"allow ", "ask ", "deny "}[i]+strings.Join(pattern.wildcard, "*"))
		}
	}
	if r.fallback.verdict != "" {
		items = append(items, string(r.fallback.verdict)+" by default")
	}
	if len(r.constraints) > 0 {
		items = append(items, "with rules on arguments")
	}
	return items
}

// judgeTool gives a layer's verdict on a tool by its name, given the layer's
// entries. What an entry for any server denies, no other entry permits.
func judgeTool(entries []*toolEntry, tool string) finding {
	first := func(v Verdict, list []toolPattern) (f finding) {
		if i := slices.IndexFunc(list, func(p toolPattern) bool { return p.matches(tool) }); i >= 0 {
			f = finding{verdict: v, rule: list[i].rule}
		}
		return f
	}
	own, last := entries[0], entries[len(entries)-1]
	return cmp.Or(first(Deny, own.deny), first(Deny, last.deny), first(Ask, own.ask), first(Allow, own.allow),
		own.fallback, finding{verdict: Deny, rule: own.rule})
}

// ToolByName judges a tool, named as [ToolName] gives it, whatever its
// arguments. One that is denied is not offered.
func (p *Policy) ToolByName(name string) Ruling {
	ruling, _ := p.toolByName(name)
	return ruling
}

// toolByName also reports whether the ceiling asks.
func (p *Policy) toolByName(name string) (r Ruling, pinned bool) {
	server, tool, _ := strings.Cut(name, toolSeparator)
	if rule := p.barsServer(server); rule != "" {
		return Ruling{Verdict: Deny, Rule: rule}, false
	}
	for i := range p.layers {
		if entries := p.layers[i].toolEntries(server); len(entries) > 0 {
			f := judgeTool(entries, tool)
			if pinned = pinned || p.layers[i].ceiling && f.verdict == Ask; i == 0 || f.verdict.Stricter(r.Verdict) {
				r = Ruling{Verdict: f.verdict, Rule: f.rule}
			}
		}
	}
	return r, pinned
}

// Tool judges a call. Granted holds the names of the tools that the task has a
// grant for. Grantable reports whether one for this tool would lift an ask.
func (p *Policy) Tool(name string, arguments Arguments, granted []string) (r Ruling, grantable bool) {
	r, pinned := p.toolByName(name)
	if r.Verdict == Deny {
		return r, false
	}
	server, tool, _ := strings.Cut(name, toolSeparator)
	for i := range p.layers {
		for _, e := range p.layers[i].toolEntries(server) {
			for _, c := range e.constraints {
				if c.tool.matches(tool) && !c.holds(arguments) {
					return Ruling{Verdict: Deny, Rule: c.rule}, false
				}
			}
		}
	}
	if p.HasRego() {
		ctx, cancel := context.WithTimeout(context.Background(), regoTime)
		defer cancel()
		call := &rego.Call{Server: server, Tool: tool, Arguments: arguments}
		pinned = p.consult(ctx, rego.Input{Kind: "tool", Call: call}, &r.Verdict, &r.Rule) || pinned
	}
	grantable = r.Verdict == Ask && !pinned
	if grantable && slices.Contains(granted, name) {
		return Ruling{Verdict: Allow, Rule: "grant: " + name}, false
	}
	return r, grantable
}

// explainTool judges a tool's name, with or without its arguments as JSON after it.
func (p *Policy) explainTool(subject string) (Ruling, error) {
	const hint = `write SERVER__TOOL, and after it any arguments as JSON: notes__search_nodes '{"query": "x"}'`
	name, text, given := strings.Cut(strings.TrimSpace(subject), " ")
	server, tool, _ := strings.Cut(name, toolSeparator)
	if tool == "" {
		return Ruling{}, &Error{Message: cut(name, 80) + " is not the name of a server's tool", Hint: hint}
	}
	arguments, err := ParseArguments([]byte(text))
	if err != nil && given {
		return Ruling{}, &Error{Message: err.Error(), Hint: hint}
	}
	ruling, _ := p.Tool(ToolName(server, tool), arguments, nil)
	return ruling, nil
}
