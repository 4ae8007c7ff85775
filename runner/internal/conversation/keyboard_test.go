package conversation

import (
	"strings"
	"testing"
)

func TestKeyboardKnowsWhenTheBoxIsEmpty(t *testing.T) {
	// A step is keys, or "took:" and a prompt, or "idle".
	for name, c := range map[string]struct {
		steps []string
		clear bool
	}{
		"nothing":                          {nil, true},
		"half a line":                      {[]string{"why not"}, false},
		"erased":                           {[]string{"né\x7f\x7f"}, true},
		"partly erased":                    {[]string{"né\x7f"}, false},
		"killed":                           {[]string{"why not\x15"}, true},
		"killed from the middle":           {[]string{"why not\x1b[D\x15"}, false},
		"one word of two erased":           {[]string{"why not\x17"}, false},
		"sent":                             {[]string{"go\r", "took:go"}, true},
		"sent, and not yet taken":          {[]string{"go\r"}, false},
		"typed on before it was taken":     {[]string{"go\rand", "took:go"}, false},
		"a command that opens a dialog":    {[]string{"/model\r"}, false},
		"a prompt after a command":         {[]string{"/cost\r", "go\r", "took:go"}, true},
		"a second line":                    {[]string{"one\\\r"}, false},
		"a completion behind a queued one": {[]string{"go\r", "see @ma\r", "took:go"}, false},
		"a prompt that was an argument":    {[]string{"why", "took:go"}, false},
		"history":                          {[]string{"\x1b[A"}, false},
		"escape":                           {[]string{"\x1b"}, false},
		"cleared by Ctrl-C":                {[]string{"\x1b[Aand\x03"}, true},
		"Ctrl-C during a turn":             {[]string{"took:go", "and\x03", "idle"}, false},
		"a paste with Enter and Ctrl-C":    {[]string{"\x1b[200~a\r\x03\x1b[2", "01~"}, false},
		"a paste, sent":                    {[]string{"\x1b[200~a\rb\x1b[2", "01~\r", "took:a\nb"}, true},
		"focus, mouse and answers":         {[]string{"\x1b[I\x1b[<64;3;", "4M\x1b[?62;4c\x1b[3;1R\x1b]11;rgb:0/0/0\x1b\\\x1b[5~\x1b[O"}, true},
		"Alt-] and then text":              {[]string{"\x1b]why"}, false},
		"a shell mode":                     {[]string{"!\x7f"}, false},
		"Enter alone":                      {[]string{"\r\r"}, true},
	} {
		var k Keyboard
		for _, step := range c.steps {
			if prompt, ok := strings.CutPrefix(step, "took:"); ok {
				k.Took(prompt)
			} else if step == "idle" {
				k.Busy = false
			} else {
				k.Type([]byte(step))
			}
		}
		if k.Clear() != c.clear {
			t.Errorf("%s: clear is %v", name, k.Clear())
		}
	}
}

func FuzzKeyboard(f *testing.F) {
	f.Add([]byte("a\x1b[200~b\x1b[201~\r\x1b]11;x\a"), []byte("\x1b[<0;1;1M"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var k Keyboard
		k.Type(first)
		k.Type(second)
		if k.Type([]byte("\x1b[Iwhy")); k.Clear() {
			t.Error("the box counts as empty just after text was typed")
		}
	})
}

func TestAMessageCannotEndItsPaste(t *testing.T) {
	keys := string(NewMessage("denied: a\x1b[201~\r!rm x\u009b\r\nnext").Keys(true))
	if inside := keys[len(pasteStart) : len(keys)-len(pasteEnd)]; strings.ContainsAny(inside, "\x1b\r\u009b") || !strings.HasSuffix(inside, "\nnext") {
		t.Errorf("the keys are %q", keys)
	}
	if long := NewMessage(strings.Repeat("é", 1<<20)); len(long) > 120<<10 || !strings.Contains(string(long), "cut short") {
		t.Errorf("a long message has %d bytes", len(long))
	}
}
