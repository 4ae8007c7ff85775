package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Summary says what a task may do, one rule a line. The lines quote the
// policy, so escape them to print.
func (p *Policy) Summary() []string {
	var lines []string
	add := func(what string, items ...string) {
		const most = 12
		if len(items) > most {
			items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
		}
		if len(items) > 0 {
			lines = append(lines, what+": "+strings.Join(items, ", "))
		}
	}
	p.summariseAgent(add)
	add("role", p.recipe.Roles...)
	add("phase", p.recipe.Phases...)
	add("read", p.summarisePaths(func(l layer) *pathList { return l.read }))
	add("propose", p.summarisePaths(func(l layer) *pathList { return l.write }))
	for _, l := range p.layers {
		for _, never := range l.never {
			patterns := texts(never)
			hidden := slices.DeleteFunc(slices.Clone(patterns), func(text string) bool { return text[0] == '!' })
			if len(hidden) < len(patterns) {
				add("never, with exceptions", hidden...)
			} else {
				add("never", hidden...)
			}
		}
	}
	summariseRules(p.layers, "exec", Allow, func(l layer) commandRules { return l.exec }, add)
	if !p.RecordsExec() {
		add("exec", "not recorded")
	}
	summariseRules(p.layers, "host commands", Ask, func(l layer) commandRules { return l.commands }, add)
	if p.HasRego() {
		add("rego", "further rules may ask or deny")
	}
	p.summariseNetwork(add)
	p.summariseSecrets(add)
	add("mounts", p.Mounts()...)
	p.summariseFurnishing(add)
	p.summariseTools(add)
	p.summariseFamily(add)
	add("env", p.Env()...)
	for _, s := range p.Skills() {
		add("skill", s.Name)
	}
	add("limits", p.summariseLimits()...)
	if wait := p.Expire(); wait > 0 {
		add("requests expire after", wait.String())
	}
	if p.StopOnDeny() {
		add("on a denial", "stop")
	}
	for _, a := range anomalies() {
		if response := p.On(a); response != Alert {
			add("on "+string(a), string(response))
		}
	}
	return lines
}

func texts(l *pathList) []string {
	texts := make([]string, len(l.List))
	for i, pattern := range l.List {
		texts[i] = pattern.Text
	}
	return texts
}

func (p *Policy) summarisePaths(listOf func(layer) *pathList) string {
	var lists []string
	for _, l := range p.layers {
		if list := listOf(l); list != nil && len(list.List) == 0 {
			return "nothing"
		} else if list != nil && !slices.Equal(texts(list), []string{"**"}) {
			lists = append(lists, strings.Join(texts(list), ", "))
		}
	}
	return cmp.Or(strings.Join(lists, "; and only within "), "the whole project")
}

func summariseRules(layers []layer, what string, fallback Verdict, rulesOf func(layer) commandRules, add func(string, ...string)) {
	for _, l := range layers {
		if verdict := rulesOf(l).fallback; verdict.Stricter(fallback) {
			fallback = verdict
		}
	}
	add(what, string(fallback)+" by default")
	for _, verdict := range []Verdict{Allow, Ask, Deny} {
		// Rules that hold back add up. Of those that let through, each layer's
		// must match.
		var held []string
		var let [][]string
		for _, l := range layers {
			r, rules := rulesOf(l), []string{}
			for _, list := range map[Verdict][]*ruleList{Allow: r.allow, Ask: r.ask, Deny: r.deny}[verdict] {
				for _, rule := range list.Rules {
					rules = append(rules, rule.Text)
				}
			}
			if r.fallback.Stricter(verdict) && (verdict == Allow || len(r.allow) == 0) {
				let = append(let, rules)
			} else if verdict != Allow {
				held = append(held, rules...)
			}
		}
		if label := what + ", " + string(verdict); len(let) == 0 {
			add(label, held...)
		} else if !slices.ContainsFunc(let, func(rules []string) bool { return len(rules) == 0 }) {
			for _, rules := range let {
				add(label, rules...)
				label = what + ", " + string(verdict) + " only within"
			}
		}
	}
}

// summariseLimits lists the limits that differ from the defaults.
func (p *Policy) summariseLimits() (items []string) {
	limits := p.Limits()
	if limits.CPUs > 0 {
		items = append(items, "cpus "+strconv.FormatFloat(limits.CPUs, 'f', -1, 64))
	}
	for _, l := range limits.table() {
		if *l.value != l.preset {
			count := strconv.FormatInt(*l.value, 10)
			amount := map[unit]string{things: count, manyThings: count, size: formatSize(*l.value), sizePerSecond: formatSize(*l.value) + "/s"}
			items = append(items, l.key+" "+amount[l.unit])
		}
	}
	if limits.Time > 0 {
		items = append(items, "time "+limits.Time.String())
	}
	return items
}
