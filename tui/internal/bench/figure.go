package main

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// A figure is one row of the table.
type figure struct {
	work, value string
	// baseline and ratio are empty where the target is absolute.
	baseline, ratio string
	target          string
	met             bool
}

// relative holds a time to at most limit times its baseline, which is named by against.
func relative(work string, took time.Duration, against string, baseline time.Duration, limit float64) figure {
	ratio := float64(took) / float64(baseline)
	return figure{
		work: work, value: duration(took), baseline: against + ": " + duration(baseline),
		ratio: digits(ratio) + "×", target: fmt.Sprintf("≤ %g×", limit), met: ratio <= limit,
	}
}

func within(work string, took, limit time.Duration) figure {
	return figure{work: work, value: duration(took), target: fmt.Sprintf("≤ %d ms", limit.Milliseconds()), met: took <= limit}
}

const mebibyte = 1 << 20

func memory(work string, bytes, limit int64) figure {
	return figure{work: work, value: size(bytes), target: fmt.Sprintf("< %d MiB", limit/mebibyte), met: bytes < limit}
}

// idle holds a share of one core to "no CPU": what top would round to nothing.
func idle(work string, share float64) figure {
	return figure{work: work, value: fmt.Sprintf("%.2f%%", 100*share), target: "< 0.05% of a core", met: share < 0.0005}
}

func size(bytes int64) string { return digits(float64(bytes)/mebibyte) + " MiB" }

func duration(d time.Duration) string {
	switch {
	case d >= time.Second:
		return digits(d.Seconds()) + " s"
	case d >= time.Millisecond:
		return digits(d.Seconds()*1e3) + " ms"
	}
	return digits(d.Seconds()*1e6) + " µs"
}

// digits keeps about three that are significant, and never uses an exponent.
func digits(x float64) string {
	switch {
	case x >= 99.95:
		return fmt.Sprintf("%.0f", x)
	case x >= 9.995:
		return fmt.Sprintf("%.1f", x)
	case x >= 0.1 || x <= 0:
		return fmt.Sprintf("%.2f", x)
	case x >= 0.01:
		return fmt.Sprintf("%.3f", x)
	}
	return fmt.Sprintf("%.4f", x)
}

// table returns Markdown whose columns also line up on a terminal.
func table(figures []figure) string {
	rows := [][]string{{"Work", "Figure", "Baseline", "Ratio", "Target", "Met"}}
	for _, f := range figures {
		met := "**no**"
		if f.met {
			met = "yes"
		}
		rows = append(rows, []string{f.work, f.value, f.baseline, f.ratio, f.target, met})
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for y, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[i], cell)
		}
		out.WriteString("|\n")
		if y == 0 {
			for _, width := range widths {
				out.WriteString("|" + strings.Repeat("-", width+2))
			}
			out.WriteString("|\n")
		}
	}
	return out.String()
}
