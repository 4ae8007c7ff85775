package tasks

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"agentgate/runner"
	"agentgate/store"
	"agentgate/tui/internal/console/screen"
	"agentgate/tui/internal/console/theme"
	"agentgate/tui/internal/words"
)

const (
	// nearLimit is the share of a limit from which a meter warns, and idle the one
	// below which it draws a dot in place of a bar.
	nearLimit, idle = 0.9, 0.01
	// trickle is the least that fills a sparkline which has no limit.
	trickle      = 64 << 10
	readingWidth = 26
)

// meters draws a live task's recent usage, a line for each resource.
func (m *Model) meters(task store.Task, width int) []string {
	usage := m.s.Board.Usage(task.ID)
	series := func(of func(runner.Usage) float64) []float64 {
		values := make([]float64, len(usage))
		for i, u := range usage {
			values[i] = of(u)
		}
		return values
	}
	traffic := series(func(u runner.Usage) float64 { return float64(u.Traffic) })
	l := task.Limits
	return []string{
		m.meter("CPU", series(func(u runner.Usage) float64 { return u.CPUs }), l.CPUs, cores, width),
		m.meter("Memory", series(func(u runner.Usage) float64 { return float64(u.Memory) }), float64(l.Memory), size, width),
		m.meter("Disk", series(func(u runner.Usage) float64 { return float64(u.Disk) }), float64(l.Disk), size, width),
		m.meter("Traffic", rates(traffic), 0, func(rate float64) string {
			return size(rate) + "/s, " + size(traffic[len(traffic)-1]) + " in all"
		}, width),
	}
}

func (m *Model) meter(label string, values []float64, limit float64, spell func(float64) string, width int) string {
	t := m.s.Theme
	label = t.Dim.Render(theme.Fit(" "+label, screen.LabelWidth))
	if len(values) == 0 {
		return label + t.Dim.Render("measuring")
	}
	now := values[len(values)-1]
	reading, share, style := spell(now), "", t.Accent
	if limit > 0 {
		reading, share = reading+t.Dim.Render(" of "+spell(limit)), fmt.Sprintf("%.0f%%", 100*now/limit)
		if now >= nearLimit*limit {
			share, style = t.Warn.Render("! "+share), t.Warn
		}
	}
	room := min(max(width-screen.LabelWidth-readingWidth-2, 0), 60)
	line := label + theme.Spread(reading, share, readingWidth) + " "
	for _, bar := range sparkline(values[max(0, len(values)-room):], limit) {
		if bar == '.' {
			line += t.Border.Render(".")
		} else {
			line += style.Render(string(bar))
		}
	}
	return line
}

// sparkline draws values against a limit, or against the largest if there is none.
func sparkline(values []float64, limit float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	if limit <= 0 && len(values) > 0 {
		limit = max(slices.Max(values), trickle)
	}
	line := make([]rune, len(values))
	for i, v := range values {
		line[i] = '.'
		if v > idle*limit {
			line[i] = bars[int(math.Round(min(v/limit, 1)*float64(len(bars)-1)))]
		}
	}
	return string(line)
}

// rates turns running totals into what each reading added.
func rates(totals []float64) []float64 {
	added := make([]float64, len(totals))
	for i := 1; i < len(totals); i++ {
		added[i] = max(0, totals[i]-totals[i-1])
	}
	return added
}

func cores(n float64) string    { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }
func size(bytes float64) string { return words.Size(int64(bytes)) }
