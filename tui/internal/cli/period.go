package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentgate/runner"
	"agentgate/tui/internal/audit"
)

func addPeriodFlags(cmd *cobra.Command) {
	cmd.Flags().String("since", "", "begin at this `TIME`: 2h or 7d ago, 14:30, 2030-01-31 or 2030-01-31T14:30:00Z")
	cmd.Flags().String("until", "", "end before this `TIME`; a date alone takes in that day")
}

func (a *app) period(cmd *cobra.Command) (p audit.Period, err error) {
	for name, into := range map[string]*time.Time{"since": &p.Since, "until": &p.Until} {
		if flag := cmd.Flag(name); flag.Changed {
			var ok bool
			if *into, ok = parseMoment(flag.Value.String(), a.Now(), name == "until"); !ok {
				return p, runner.Invalid.Errorf("--%s %q is not a time", name, flag.Value).
					WithHint("give a span such as 90m or 7d, or a time such as 14:30, 2030-01-31 or 2030-01-31T14:30:00Z")
			}
		}
	}
	if !p.Until.IsZero() && p.Until.Before(p.Since) {
		return p, runner.Invalid.Errorf("--until is before --since").WithHint("a span counts back from now, so --since takes the longer one")
	}
	return p, nil
}

// parseMoment reads a time in now's zone, or a span before now. A date alone
// stands for its start, or with endOfDay for the start of the next.
func parseMoment(text string, now time.Time, endOfDay bool) (time.Time, bool) {
	if span, err := time.ParseDuration(text); err == nil {
		return now.Add(-span), span >= 0
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		number, ok := strings.CutSuffix(text, unit)
		if n, err := strconv.ParseUint(number, 10, 16); ok && err == nil {
			return now.AddDate(0, 0, -int(n)*days), true
		}
	}
	if ago, named := map[string]int{"today": 0, "yesterday": 1}[text]; named {
		text = now.AddDate(0, 0, -ago).Format(time.DateOnly)
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		if endOfDay {
			day = day.AddDate(0, 0, 1)
		}
		return day, true
	}
	for _, full := range []string{strings.Replace(text, " ", "T", 1), now.Format(time.DateOnly) + "T" + text} {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
			if t, err := time.ParseInLocation(layout, full, now.Location()); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
