package termfilter

import (
	"slices"
	"strings"
)

// A ruling is what becomes of a sequence.
type ruling int

const (
	refuse ruling = iota // shown as escapes
	pass
	drop
)

// judge rules on a whole sequence, and notes in m the modes that it sets.
func judge(sequence string, m modes) ruling {
	switch sequence {
	case "\x1b7", "\x1b[s":
		return m.saveCursor()
	case "\x1b8", "\x1b[u", "\x1bD", "\x1bE", "\x1bM": // restore and step the cursor
		return pass
	case "\x1b=", "\x1b>":
		return m.set(keypad, sequence, "\x1b>")
	case "\x1b(0", "\x1b(B":
		return m.set(firstCharset, sequence, "\x1b(B")
	case "\x1b)0", "\x1b)B":
		return m.set(secondCharset, sequence, "\x1b)B")
	case "\x0e", "\x0f":
		return m.set(shift, sequence, "\x0f")
	case "\x1bH": // a tab stop, which could not be put back
		return drop
	}
	body := sequence[2:]
	switch sequence[1] {
	case '[':
		return judgeCSI(sequence, m)
	case ']':
		return judgeOSC(strings.TrimSuffix(strings.TrimSuffix(body, "\a"), "\x1b\\"))
	case '_': // the query for kitty's images
		return dropIf(strings.HasPrefix(body, "G") && strings.Contains(body, ",a=q,"))
	case 'P':
		// Queries of capabilities and settings, and the probe that vim starts with.
		return dropIf(strings.HasPrefix(body, "+q") || strings.HasPrefix(body, "$q") || body == "zz\x1b\\")
	}
	return refuse
}

func judgeCSI(sequence string, m modes) ruling {
	// The form is the sequence without its parameters: "m", "?h" or " q".
	body := sequence[2:]
	rest := strings.TrimLeft(body, "<=>?")
	suffix := strings.TrimLeft(rest, "0123456789;:")
	form, params := body[:len(body)-len(rest)]+suffix, strings.TrimSuffix(rest, suffix)

	if body == ">4;?m" { // a query of how keys are encoded
		return drop
	}
	switch form {
	case "A", "B", "C", "D", "E", "F", "G", "H", "I", "Z", "`", "a", "d", "e", "f", // movement
		"@", "K", "L", "M", "P", "S", "X", "b": // editing and scrolling
		return pass
	case "T": // with several parameters it starts mouse tracking
		return passIf(!strings.ContainsAny(params, ";:"))
	case "J":
		// `clear` sends 3 to erase the scrollback, which is the operator's.
		if params == "3" {
			return drop
		}
		return passIf(slices.Contains([]string{"", "0", "1", "2"}, params))
	case "m":
		if params == "" || params == "0" {
			return m.set(style, sequence, sequence)
		}
		return m.set(style, sequence, "\x1b[0m")
	case "r":
		if params == "" {
			return m.set(margins, sequence, sequence)
		}
		// Setting margins moves the cursor, so it is saved and restored.
		return m.set(margins, sequence, "\x1b7\x1b[r\x1b8")
	case " q":
		return m.set(cursorShape, sequence, "\x1b[0 q")
	case "h", "l":
		if params == "4" {
			return m.set(insert, sequence, "\x1b[4l")
		}
		return dropIf(params == "34") // part of showing the cursor under screen and tmux
	case "?h", "?l":
		return m.setPrivate(strings.Split(params, ";"), form == "?h")
	case "t": // the stack of titles, and queries of the window's size
		first, _, _ := strings.Cut(params, ";")
		return dropIf(slices.Contains([]string{"14", "16", "18", "19", "22", "23"}, first))
	case "c", ">c", "=c", "n", "?n", ">q", "$p", "?$p", "?u", "?m", "%m", "?S", // queries
		">u", "<u", "=u", ">m", // other encodings of keys, in which the console's key would be lost
		"g", "!p": // tab stops and the soft reset, which could not be put back
		return drop
	}
	return refuse
}

func judgeOSC(body string) ruling {
	code, argument, _ := strings.Cut(body, ";")
	switch code {
	case "0", "1", "2", // titles
		"7", "133", "633", // a shell's folder and the marks round its prompt
		"8",          // the ends of a hyperlink, whose text stays
		"22", "7501", // the pointer's shape, and a program's state for a tab to show
		"104", "110", "111", "112": // resets of colours that were never let through
		return drop
	case "12": // the cursor's colour
		return drop
	case "66", "99", "1337": // probes for sized text, notifications and iTerm2
		return dropIf(strings.HasSuffix(argument, "; ") && strings.Count(argument, ";") == 1 || strings.HasSuffix(argument, "p=?;") || argument == "Capabilities")
	case "4", "10", "11": // queries of colours
		return dropIf(strings.HasSuffix(argument, "?"))
	case "9": // progress in the title bar
		return dropIf(strings.HasPrefix(argument, "4;"))
	}
	return refuse
}

func passIf(allowed bool) ruling {
	if allowed {
		return pass
	}
	return refuse
}

func dropIf(harmless bool) ruling {
	if harmless {
		return drop
	}
	return refuse
}
