package shell

import (
	"path"
	"slices"
	"strings"
)

// A wrapper is a program that runs the command after its own options.
type wrapper struct {
	// flags and valued list its options without and with a value, and scripts
	// those whose value is a command line. An option that is in none of them
	// leaves the start of the command unknown.
	flags, valued, scripts string
	// operands counts the arguments between the options and the command.
	operands int
	// assigns is set if NAME=value may come before the command.
	assigns bool
	// acts is set if it does something itself, such as change user.
	acts bool
}

func wrapperFor(name string) (wrapper, bool) {
	switch name {
	case "env":
		return wrapper{flags: "- -i -0 -v --ignore-environment --null --debug", valued: "-u -C --unset --chdir", scripts: "-S --split-string", assigns: true}, true
	case "command":
		return wrapper{flags: "-p -v -V"}, true
	case "exec":
		return wrapper{flags: "-c -l", valued: "-a"}, true
	case "builtin", "nohup", "busybox":
		return wrapper{}, true
	case "nice":
		return wrapper{flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9", valued: "-n --adjustment"}, true
	case "ionice":
		return wrapper{flags: "-t --ignore", valued: "-c -n --class --classdata"}, true
	case "setsid":
		return wrapper{flags: "-c -f -w --ctty --fork --wait"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e --input --output --error"}, true
	case "timeout":
		return wrapper{flags: "-v -f -p --verbose --foreground --preserve-status", valued: "-k -s --kill-after --signal", operands: 1}, true
	case "taskset":
		return wrapper{flags: "-a -c --all-tasks --cpu-list", operands: 1}, true
	case "xargs":
		return wrapper{
			flags:  "-0 -r -t -p -x -o -i --null --no-run-if-empty --verbose --exit --replace",
			valued: "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars",
		}, true
	case "time":
		return wrapper{flags: "-p -v -a -q -l --portability --verbose --append --quiet", valued: "-f -o --format --output", acts: true}, true
	case "watch":
		return wrapper{flags: "-b -c -d -e -g -p -t -w -x --color --differences --no-title --exec", valued: "-n --interval", acts: true}, true
	case "flock":
		return wrapper{
			flags: "-s -x -e -n -o -u -F --shared --exclusive --nonblock --close", valued: "-w -E --timeout --conflict-exit-code",
			scripts: "-c --command", operands: 1, acts: true,
		}, true
	case "chroot":
		return wrapper{flags: "--skip-chdir", valued: "--userspec --groups", operands: 1, acts: true}, true
	case "sudo", "doas", "run0", "pkexec":
		return wrapper{
			flags:   "-A -b -E -H -i -k -K -l -n -P -S -s -v --preserve-env --set-home --login --non-interactive --stdin --shell --background",
			valued:  "-C -D -g -p -R -r -T -t -U -u --user --group --chdir --prompt",
			assigns: true, acts: true,
		}, true
	case "su", "runuser":
		return wrapper{
			flags: "- -l -m -p -P --login --preserve-environment", valued: "-g -G -s --group --shell",
			scripts: "-c --command", operands: 1, acts: true,
		}, true
	}
	return wrapper{}, false
}

// A call is a wrapper's arguments, read.
type call struct {
	// at is the index of the command, or of the word that holds the script.
	at      int
	script  *Word
	options map[string]string
	altered string
	// unsure is set if the command may start somewhere else.
	unsure bool
}

func (w wrapper) read(words []Word) call {
	c := call{options: map[string]string{}}
	operands, options := w.operands, true
	for c.at = 1; c.at < len(words); c.at++ {
		word := words[c.at]
		name, _, assigns := strings.Cut(word.Text, "=")
		switch {
		case options && word.Text == "--":
			options = false
		case options && strings.HasPrefix(word.Text, "-"):
			if w.option(words, &c); c.script != nil {
				return c
			}
		case w.assigns && assigns && (!word.Dynamic || !strings.ContainsAny(name, "$`*?[{'\"\\")):
			if alters(name) {
				c.altered = name
			}
		case operands > 0:
			operands--
		default:
			return c
		}
		c.unsure = c.unsure || words[c.at].Dynamic
	}
	return c
}

// option reads the long option or the cluster of short ones at c.at, and
// moves on to its value if that is the next word.
func (w wrapper) option(words []Word, c *call) {
	has := func(list, name string) bool { return slices.Contains(strings.Fields(list), name) }
	for text := words[c.at].Text; ; {
		name, value, joined := strings.Cut(text, "=")
		long := strings.HasPrefix(text, "--")
		if !long && len(text) > 2 {
			name, value, joined = text[:2], text[2:], true
		}
		if has(w.valued, name) || has(w.scripts, name) {
			if !joined && c.at+1 < len(words) {
				c.at++
				value = words[c.at].Text
			}
			if c.options[name] = value; has(w.scripts, name) {
				c.script = &Word{value, words[c.at].Dynamic}
			}
			return
		}
		if !has(w.flags, name) {
			c.unsure = true
			return
		}
		if c.options[name] = value; long || !joined {
			return
		}
		text = "-" + value
	}
}

// unwrap adds a wrapper and the command that it runs.
func (s *splitter) unwrap(w wrapper, words []Word, in scope) {
	name, c := path.Base(words[0].Text), w.read(words)
	given := func(option string) bool { _, ok := c.options[option]; return ok }
	if c.at >= len(words) && !(c.unsure && slices.ContainsFunc(words, func(w Word) bool { return w.Dynamic })) ||
		name == "command" && (given("-v") || given("-V")) {
		s.add(Program, words, in) // it runs nothing
		return
	}
	kind := Passive
	if c.unsure {
		kind = Unknown
	} else if w.acts {
		kind = Program
	}
	inner := s.add(kind, words, in)
	inner.at, inner.shell = c.at, name == "command" || name == "builtin"
	if c.altered != "" {
		inner.altered = c.altered
	}
	rest := words[c.at:]
	switch {
	case c.script != nil && c.script.Dynamic:
		s.add(Unknown, []Word{*c.script}, inner)
	case c.script != nil && name == "env":
		// env reads the split string as more of its own arguments.
		inner.at = len(words) - 1
		s.script("env "+c.script.Text+" "+Part{Words: rest[1:]}.String(), inner)
	case c.script != nil:
		s.script(c.script.Text, inner)
	case name == "watch" && !given("-x") && !given("--exec"):
		s.scriptAt(words, c.at, len(words), inner)
	case name == "xargs" && len(rest) > 0:
		if placeholder := c.options["-I"] + c.options["--replace"]; placeholder != "" {
			s.command(filled(rest, placeholder), inner)
		} else {
			s.command(append(filled(rest, "{}"), Word{Text: "…", Dynamic: true}), inner)
		}
	default:
		s.command(rest, inner)
	}
}
