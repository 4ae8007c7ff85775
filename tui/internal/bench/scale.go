package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A scaling is work whose cost must not outgrow its size.
type scaling struct {
	what string
	// usual is its smaller size, which the table gives as label.
	usual int
	label string
	// run does it in a project of its own, and returns how long that took.
	run func(r *rig, project string, size int) (time.Duration, error)
}

// measureScale holds ten times the usual size of each input to ten times the time and the memory.
func measureScale(r *rig) (figures []figure, err error) {
	for i, s := range []scaling{
		{"files in a proposal", 300, "300", (*rig).scaleFiles},
		{"bytes in a proposal", 10 * mebibyte, "10 MiB", (*rig).scaleBytes},
		{"lines in a diff", 20_000, "20,000", (*rig).scaleDiff},
		{"rules in a policy", 1000, "1,000", (*rig).scaleRules},
		{"pending proposals", 100, "100", (*rig).scalePending},
		{"recorded output", 10 * mebibyte, "10 MiB", (*rig).scaleOutput},
	} {
		var peaks [2][]int64
		try := func(which, size int) trial {
			return flushed(func() (time.Duration, error) {
				took, peak, err := r.scaled(s, fmt.Sprintf("scale-%d-%d-%d", i, which, len(peaks[which])), size)
				peaks[which] = append(peaks[which], peak)
				return took, err
			})
		}
		times, err := interleave(r.rounds(3), try(0, s.usual), try(1, 10*s.usual))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.what, err)
		}
		f := relative("Ten times the "+s.what+": time, memory", times[1].median(), s.label, times[0].median(), 10)
		small, large := slices.Max(peaks[0]), slices.Max(peaks[1])
		f.value, f.baseline = f.value+", "+size(large), f.baseline+", "+size(small)
		f.ratio, f.met = f.ratio+", "+digits(float64(large)/float64(small))+"×", f.met && large <= 10*small
		figures = append(figures, f)
	}
	return figures, nil
}

// scaled gives each sample a new supervisor, whose peak is then that sample's.
func (r *rig) scaled(s scaling, project string, size int) (took time.Duration, peak int64, err error) {
	if err := errors.Join(r.write(project+"/file", ""), r.do(project, r.program, "ls")); err != nil {
		return 0, 0, err
	}
	if took, err = s.run(r, project, size); err != nil {
		return 0, 0, err
	}
	supervisor, err := r.supervisor()
	if err == nil {
		peak, err = supervisor.peak()
	}
	return took, peak, errors.Join(err, r.shutDown())
}

// timeChange times a script, and each of the commands on its proposal.
func (r *rig) timeChange(project, script string, commands ...string) (time.Duration, error) {
	return timed(func() error {
		if err := r.do(project, r.program, "run", "--", "sh", "-c", script); err != nil {
			return err
		}
		p, err := r.newest()
		for _, command := range commands {
			if err == nil {
				err = r.do(project, r.program, command, p.ID.String())
			}
		}
		return err
	})
}

func (r *rig) scaleFiles(project string, files int) (time.Duration, error) {
	return r.timeChange(project, fmt.Sprintf("for d in $(seq %d); do mkdir $d; for f in $(seq 100); do echo $d $f >$d/$f; done; done", files/100), "diff", "approve")
}

func (r *rig) scaleBytes(project string, bytes int) (time.Duration, error) {
	return r.timeChange(project, fmt.Sprintf("head -c %d /dev/urandom >file", bytes), "approve")
}

func (r *rig) scaleDiff(project string, lines int) (time.Duration, error) {
	if err := r.write(project+"/file", source(rand.New(rand.NewPCG(1, 1)), lines)); err != nil {
		return 0, err
	}
	return r.timeChange(project, "sed -i '/0 = /s/add/sum/' file", "diff", "approve")
}

func (r *rig) scaleRules(project string, rules int) (time.Duration, error) {
	var denied, never []string
	for i := range rules / 2 {
		denied, never = append(denied, fmt.Sprintf("git sub%d -f *", i)), append(never, fmt.Sprintf("src/**/part%d/*", i))
	}
	if err := r.write("rules.yaml", fmt.Sprintf("exec: {deny: [%s]}\nfiles: {never: [%s]}\n", strings.Join(denied, ", "), strings.Join(never, ", "))); err != nil {
		return 0, err
	}
	return r.time(project, r.program, "run", "--policy", r.path("rules.yaml"), "--", "true")
}

func (r *rig) scalePending(project string, count int) (time.Duration, error) {
	script := fmt.Sprintf("for n in $(seq %d); do /bin/uname $n & done; wait", count)
	if err := errors.Join(r.write("asking.yaml", `exec: {ask: ["uname *"]}`), r.write(project+"/file", script)); err != nil {
		return 0, err
	}
	return timed(func() error {
		if err := r.do(project, r.program, "run", "-d", "--policy", r.path("asking.yaml"), "--", "sh", "file"); err != nil {
			return err
		}
		newest, err := r.pending(count)
		if err != nil {
			return err
		}
		return errors.Join(r.do(project, r.program, "pending"), r.do(project, r.program, "stop", newest.Task.String()))
	})
}

func (r *rig) scaleOutput(project string, bytes int) (time.Duration, error) {
	return timed(r.command(project, r.program, "run", "--", "sh", "-c", fmt.Sprintf("yes 'ok  a line of the output of a test  0.1s' | head -c %d", bytes)).Run)
}
