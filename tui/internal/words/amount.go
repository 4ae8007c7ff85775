// Package words holds the sentences that the command line and the console
// share, so that both say the same thing in the same way.
//
// Every result is one line, without colour, and already escaped for a terminal.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Size returns a number of bytes, such as "512 B" or "1.5 MiB".
func Size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	amount, units := float64(bytes)/1024, "KMGTPE"
	for amount >= 1023.5 {
		amount, units = amount/1024, units[1:]
	}
	digits := 0
	if amount < 10 {
		digits = 1
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', digits, 64), ".0") + " " + units[:1] + "iB"
}

// Age returns a span of time in its largest unit, such as "40s", "3m" or "2d".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Count returns "1 file" or "3 files". The noun must take a plain s.
func Count[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// list names the first few items and counts the rest, with more that the
// caller does not have.
func list[T any](items []T, more int, name func(T) string) string {
	const most = 8
	names := make([]string, min(len(items), most))
	for i := range names {
		names[i] = name(items[i])
	}
	text := strings.Join(names, ", ")
	if more += len(items) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
