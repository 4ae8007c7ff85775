package policy

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// Limits bound a task. Sizes are in bytes.
type Limits struct {
	// The limits on the sandbox are zero if no layer sets them.
	CPUs                    float64
	Memory, Processes, Disk int64
	// DiskRead and DiskWrite are in bytes a second.
	DiskRead, DiskWrite int64
	Time                time.Duration
	Tokens              int64

	// The limits on input are always set.
	Snapshot          int64 // the whole snapshot
	IgnoredFolder     int64 // an ignored folder that is still copied
	Cache             int64 // what is kept of one sandbox for later ones
	ProposalFiles     int64
	ProposalBytes     int64
	Diff              int64 // a file that is still diffed as text
	ToolMessage       int64 // one message to or from a tool server
	Output            int64 // a task's recorded output
	AgentState        int64 // an agent's saved conversation
	Pending           int64 // a task's undecided proposals
	RequestsPerMinute int64
	// Children counts descendants at one time, and Depth their generations.
	Children, ChildrenTotal, Depth int64

	// The limits on the network. Bandwidth, in bytes a second each way, and the
	// total sent are zero if no layer sets them.
	NetworkRequestsPerMinute, NetworkConnections int64
	NetworkBandwidth, NetworkSent                int64
}

// A unit is what a limit counts.
type unit int

const (
	things     unit = iota
	manyThings      // with k or M
	size
	sizePerSecond
)

// A limit is one whole-number field of [Limits].
type limit struct {
	key    string
	value  *int64
	unit   unit
	preset int64
	least  int64
}

func (l *Limits) table() []limit {
	return []limit{
		{"memory", &l.Memory, size, 0, 6 << 20}, // the least that Docker takes
		{"processes", &l.Processes, things, 0, 1},
		{"disk", &l.Disk, size, 0, 1},
		{"disk_read", &l.DiskRead, sizePerSecond, 0, 1},
		{"disk_write", &l.DiskWrite, sizePerSecond, 0, 1},
		{"tokens", &l.Tokens, manyThings, 0, 1},
		{"snapshot", &l.Snapshot, size, 20 << 30, 1},
		{"ignored_folder", &l.IgnoredFolder, size, 2 << 30, 1},
		{"cache", &l.Cache, size, 4 << 30, 1},
		{"proposal_files", &l.ProposalFiles, things, 100_000, 1},
		{"proposal_bytes", &l.ProposalBytes, size, 8 << 30, 1},
		{"diff", &l.Diff, size, 16 << 20, 1},
		{"tool_message", &l.ToolMessage, size, 32 << 20, 4 << 10},
		{"output", &l.Output, size, 256 << 20, 1},
		{"agent_state", &l.AgentState, size, 512 << 20, 1},
		{"pending", &l.Pending, things, 1000, 1},
		{"requests_per_minute", &l.RequestsPerMinute, things, 1200, 1},
		{"children", &l.Children, things, 16, 1},
		{"children_total", &l.ChildrenTotal, things, 1000, 1},
		{"depth", &l.Depth, things, 3, 1},
		{"network_requests_per_minute", &l.NetworkRequestsPerMinute, things, 60_000, 1},
		{"network_connections", &l.NetworkConnections, things, 1024, 1},
		{"network_bandwidth", &l.NetworkBandwidth, sizePerSecond, 0, 1},
		{"network_sent", &l.NetworkSent, size, 0, 1},
	}
}

// Limits returns the lowest that any layer sets for each limit. Only the
// project's policy can raise a limit on input above its default.
func (p *Policy) Limits() Limits {
	limits := p.layers[0].limits
	table := limits.table()
	for _, l := range table {
		*l.value = cmp.Or(*l.value, l.preset)
	}
	for _, layer := range p.layers[1:] {
		limits.CPUs, limits.Time = lower(limits.CPUs, layer.limits.CPUs), lower(limits.Time, layer.limits.Time)
		for i, bound := range layer.limits.table() {
			*table[i].value = lower(*table[i].value, *bound.value)
		}
	}
	return limits
}

func (d *decoder) limits(v value) (limits Limits) {
	known := fields{
		"time": func(v value) { limits.Time = d.duration(v) },
		"cpus": func(v value) {
			cpus, ok := decimal(d.text(v))
			if limits.CPUs = cpus; !ok || cpus < 0.01 || cpus > 1<<16 {
				d.fail(v, "write a number from 0.01 up, such as 2 or 0.5", "%s cannot be %q", v.path, v.Text)
			}
		},
	}
	for _, l := range limits.table() {
		known[l.key] = func(v value) { *l.value = d.amount(v, l) }
	}
	d.fields(v, known)
	return limits
}

func (d *decoder) amount(v value, l limit) int64 {
	text := d.text(v)
	if l.unit == things {
		n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
		if err != nil || n < l.least {
			d.fail(v, "write a whole number from 1 up, such as 512", "%s cannot be %q", v.path, text)
		}
		return n
	}
	if l.unit == manyThings {
		digits := strings.TrimRight(text, " kKM")
		n, ok := decimal(strings.ReplaceAll(digits, "_", ""))
		if n *= map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6}[strings.TrimSpace(text[len(digits):])]; !ok || n < 1 || n > 1e15 {
			d.fail(v, "write a number from 1 up, such as 500000, 500k or 2.5M", "%s cannot be %q", v.path, text)
		}
		return int64(math.Round(n))
	}
	if l.unit == sizePerSecond {
		text = strings.TrimSuffix(text, "/s")
	}
	n, ok := parseSize(text)
	if !ok {
		d.fail(v, "write a number and a unit, such as 512MiB or 4GiB; the units are B, KiB, MiB, GiB, TiB, kB, MB, GB and TB", "%s: %q is not a size", v.path, v.Text)
	} else if n < l.least {
		d.fail(v, "raise it, or leave the key out", "%s must be at least %s", v.path, formatSize(l.least))
	}
	return n
}

func (d *decoder) duration(v value) time.Duration {
	text := strings.ReplaceAll(d.text(v), " ", "")
	length, err := time.ParseDuration(text)
	if number, found := strings.CutSuffix(text, "d"); found {
		if days, ok := decimal(number); ok && days < 10_000 {
			length, err = time.Duration(days*24*float64(time.Hour)), nil
		}
	}
	if err != nil || length <= 0 {
		d.fail(v, "write a number above 0 and a unit, such as 90s, 15m, 1h30m or 2d", "%s: %q is not a length of time", v.path, v.Text)
	}
	return length
}

// decimal reads digits with at most one point: no sign, exponent or NaN.
func decimal(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && strings.Trim(text, "0123456789.") == ""
}

// parseSize wants a unit, as 4096 could mean bytes or megabytes. A lone K, M,
// G or T is binary, as it is for Docker.
func parseSize(text string) (int64, bool) {
	suffix := strings.TrimLeft(text, "0123456789.")
	n, ok := decimal(text[:len(text)-len(suffix)])
	if suffix = strings.ToLower(strings.TrimSpace(suffix)); !ok || suffix == "" {
		return 0, false
	}
	if suffix != "b" {
		power := strings.IndexByte("kmgt", suffix[0]) + 1
		base := map[string]float64{"": 1024, "i": 1024, "ib": 1024, "b": 1000}[suffix[1:]]
		if power == 0 || base == 0 {
			return 0, false
		}
		n *= math.Pow(base, float64(power))
	}
	return int64(math.Round(n)), n < 1<<62
}

// formatSize is exact, in the largest unit that divides n.
func formatSize(n int64) string {
	best, name := n, "B"
	for i, prefix := range []string{"K", "M", "G", "T"} {
		if binary := int64(1) << (10 * (i + 1)); n%binary == 0 {
			best, name = n/binary, prefix+"iB"
		} else if metric := int64(math.Pow10(3 * (i + 1))); n%metric == 0 {
			best, name = n/metric, strings.Replace(prefix, "K", "k", 1)+"B"
		}
	}
	return strconv.FormatInt(best, 10) + name
}
