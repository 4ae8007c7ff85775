package attached

import (
	"testing"

	"agentgate/tui/internal/console/emulator"
)

func TestRelay(t *testing.T) {
	const paste = pasteStart + "a\x1d\x1b[A\xff\n" + pasteEnd
	for name, test := range map[string]struct {
		modes       emulator.Modes
		input, want string
	}{
		"any bytes":        {input: "é\x00\x03\xff\x1b[13;2u\x1b[1;5A\x1b", want: "é\x00\x03\xff\x1b[13;2u\x1b[1;5A\x1b"},
		"arrows":           {input: "\x1b[A", want: "\x1b[A"},
		"cursor keys":      {emulator.Modes{CursorKeys: true}, "\x1b[A\x1b[H\x1b[1;5A\x1b[3~", "\x1bOA\x1bOH\x1b[1;5A\x1b[3~"},
		"paste, asked for": {emulator.Modes{Paste: true, CursorKeys: true}, paste, paste},
		"paste, not":       {input: paste, want: "a\x1d\x1b[A\xff\n"},
		"focus, asked for": {emulator.Modes{Focus: true}, "a" + focusIn, "a" + focusIn},
		"focus, not":       {input: "a" + focusOut + "b", want: "ab"},
	} {
		r := relay{prefix: 0x1d}
		if out, used, prefixed := r.pass([]byte(test.input), test.modes); string(out) != test.want || used != len(test.input) || prefixed {
			t.Errorf("%s: got %q, %d, %v; want %q", name, out, used, prefixed, test.want)
		}
	}
}

func TestRelayStopsAtThePrefix(t *testing.T) {
	r := relay{prefix: 0x1d}
	if out, used, prefixed := r.pass([]byte("ls\x1dd"), emulator.Modes{}); string(out) != "ls" || used != 3 || !prefixed {
		t.Errorf("got %q, %d, %v", out, used, prefixed)
	}
}

func TestAPasteMayBeCutAnywhere(t *testing.T) {
	const input = pasteStart + "y\x1d\x1b[20y" + pasteEnd + "z"
	for cut := 3; cut < len(input); cut++ {
		r := relay{prefix: 0x1d}
		first, _, early := r.pass([]byte(input[:cut]), emulator.Modes{})
		second, _, late := r.pass([]byte(input[cut:]), emulator.Modes{})
		if got := string(first) + string(second); got != "y\x1d\x1b[20yz" || early || late || r.pasting {
			t.Errorf("cut at %d: got %q", cut, got)
		}
	}
}
