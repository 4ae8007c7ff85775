package anomaly

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// A Usage is how much a task uses, or may use. Sizes are in bytes, and a limit
// of zero is none.
type Usage struct {
	Memory, Processes, Disk int64
	Time                    time.Duration
}

// Used observes the task's use of its limits. Each gives one alert at most,
// however usual it is to come near it.
func (d *Detector) Used(u Usage) {
	l := &d.limits
	l.check("memory", u.Memory, l.of.Memory, size)
	l.check("processes", u.Processes, l.of.Processes, func(n int64) string { return strconv.FormatInt(n, 10) })
	l.check("disk", u.Disk, l.of.Disk, size)
	l.check("time", int64(u.Time), int64(l.of.Time), func(n int64) string { return time.Duration(n).Round(100 * time.Millisecond).String() })
}

type limits struct {
	of             Usage
	near           map[string]bool
	keys, evidence []string
}

func (l *limits) check(key string, used, limit int64, format func(int64) string) {
	if limit <= 0 || used < limit-limit/10 || l.near[key] {
		return
	}
	if l.near == nil {
		l.near = map[string]bool{}
	}
	l.near[key] = true
	l.keys = append(l.keys, key)
	l.evidence = append(l.evidence, fmt.Sprintf("limits.%s: %s of %s", key, format(used), format(limit)))
}

func (l *limits) suspects() bool { return len(l.keys) > 0 }

func (l *limits) judge(Usual) (string, []string) {
	message, evidence := "it is near its limit on "+strings.Join(l.keys, " and on "), l.evidence
	l.keys, l.evidence = nil, nil
	return message, evidence
}

func size(bytes int64) string { return units.BytesSize(float64(bytes)) }
