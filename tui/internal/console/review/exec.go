package review

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/notice"
	"agentgate/tui/internal/console/screen"
)

// A launch is the body of an exec: a request to start a program inside the
// sandbox. It reads like a command, and its approval can be remembered.
type launch struct{ command }

func newLaunch(m *Model) launch {
	return launch{command{newSheet(m, "Exec: runs in the sandbox", describeCommand(m, m.proposal.Exec.Args))}}
}

func grantRules(m *Model) []paragraph {
	var rules []paragraph
	for _, rule := range m.proposal.Grants {
		rules = append(rules, paragraph{mark: "·", text: line(rule), style: &m.theme.Accent, literal: !hasEscapes(string(rule))})
	}
	return rules
}

func (l launch) ways() []choice {
	m := l.m
	ways := []choice{{m.keys.Approve, func() tea.Cmd { return m.approve(runner.Approval{}, nil) }}}
	if len(m.proposal.Grants) == 0 {
		return ways
	}
	return append(ways,
		choice{m.keys.Review.ForTask, func() tea.Cmd { return l.grant(store.ScopeTask, 0) }},
		choice{m.keys.Review.ForProject, func() tea.Cmd { return l.grant(store.ScopeProject, 0) }})
}

// grant shows the rules that an approval would remember, before it is given.
func (l launch) grant(scope store.Scope, lasts time.Duration) tea.Cmd {
	m := l.m
	until := "until you revoke the grant"
	if lasts > 0 {
		until = "for " + screen.Span(lasts)
	}
	limit := choice{m.keys.Review.Limit, func() tea.Cmd {
		m.askText("How long does the grant last?", "go on", "Such as 30m or 8h", "", func(text string) tea.Cmd {
			lasts, err := time.ParseDuration(text)
			if err != nil || lasts <= 0 {
				return notice.Say(notice.Warning, fmt.Sprintf("%q is not a time such as 30m or 8h: nothing was approved", text))
			}
			return l.grant(scope, lasts)
		})
		return nil
	}}
	told := plain(fmt.Sprintf("It goes ahead. So will whatever matches these rules in this %s, without asking, %s:", scope, until))
	return m.approve(runner.Approval{Scope: scope, For: lasts}, append(told, grantRules(m)...), limit)
}
