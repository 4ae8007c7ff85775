package shell

import "strings"

// git adds a git command. One that defines its own alias could be any command.
func (s *splitter) git(words []Word, in scope) {
	at, _ := gitSubcommand(words)
	inner := s.add(Program, words, in)
	for _, w := range words[1:at] {
		if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(w.Text, "--config-env=")), "alias.") {
			s.add(Unknown, []Word{w}, inner)
		}
	}
}

// Plain returns the part's arguments without git's global options, so that
// "git -C sub push" gives "push". It reports too whether all that was dropped
// is harmless: -c and --exec-path can make any subcommand run other code.
func (p Part) Plain() (args []Word, harmless bool) {
	if p.Name() != "git" {
		return p.Words[1:], true
	}
	at, harmless := gitSubcommand(p.Words)
	return p.Words[at:], harmless
}

func gitSubcommand(words []Word) (at int, harmless bool) {
	harmless = true
	for at = 1; at < len(words) && !words[at].Dynamic && strings.HasPrefix(words[at].Text, "-"); at++ {
		switch words[at].Text {
		case "--version", "-v", "--help", "-h":
			return at, harmless
		case "--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs", "--no-replace-objects", "--no-advice":
		case "-C":
			at++
			// An unquoted variable here could go on to any other option.
			harmless = harmless && (at == len(words) || !words[at].Dynamic)
		case "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--super-prefix", "--attr-source":
			at++
			harmless = false
		default:
			harmless = false
		}
	}
	return min(at, len(words)), harmless
}
