package words

import (
	"fmt"
	"strconv"
	"strings"

	"agentgate/store"
)

// Round returns a count in at most three figures, such as "812", "12.4k" or "1.25M".
func Round(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	amount, units := float64(n)/1000, "kMGTPE"
	for amount >= 999.5 {
		amount, units = amount/1000, units[1:]
	}
	return strconv.FormatFloat(amount, 'g', 3, 64) + units[:1]
}

// Spending gives a task's tokens against its budget, or nothing if it has neither.
func Spending(s store.Spending) string {
	switch {
	case s == store.Spending{}:
		return ""
	case s.Budget == 0:
		return Round(s.Total)
	}
	return Round(s.Total) + " of " + Round(s.Budget)
}

// SpentOn says what a task's tokens are made of.
func SpentOn(s store.Spending) string {
	var parts []string
	if s.Tokens != (store.Tokens{}) {
		parts = append(parts, tokenKinds(s.Tokens, Round))
	}
	if s.Children > 0 {
		parts = append(parts, Round(s.Children)+" by children")
	}
	if s.Uncounted == 1 {
		parts = append(parts, "1 reply gave no figures")
	} else if s.Uncounted > 1 {
		parts = append(parts, fmt.Sprintf("%d replies gave no figures", s.Uncounted))
	}
	return strings.Join(parts, ", ")
}

// MoreTokens says what going on adds to a task's budget, as the end of a sentence.
func MoreTokens(t store.Task) string {
	if !t.Tokens.Spent() {
		return ""
	}
	return ", with " + Round(t.Limits.Tokens) + " more tokens"
}

func tokenKinds(t store.Tokens, spell func(int64) string) string {
	text := spell(t.Input) + " in, "
	if t.Cached > 0 {
		text += spell(t.Cached) + " cached, "
	}
	return text + spell(t.Output) + " out"
}

func counted(e store.Counted, by store.Actor) string {
	if e.Host == "" {
		return fmt.Sprintf("the budget raised by %s to %s", Actor(by), Count(e.Spending.Budget, "token"))
	}
	from := line(e.Host)
	if e.Model != "" {
		from = line(e.Model) + " at " + from
	}
	if e.Child != 0 {
		from += " to " + e.Child.String()
	}
	if e.Reply == (store.Tokens{}) {
		return "a reply from " + from + " gave no figures for its tokens"
	}
	exact := func(n int64) string { return strconv.FormatInt(n, 10) }
	return fmt.Sprintf("a reply from %s: tokens %s; %d in all", from, tokenKinds(e.Reply, exact), e.Spending.Total)
}
