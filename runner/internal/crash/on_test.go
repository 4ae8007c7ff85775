//go:build crashpoints

package crash

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("CRASH_TEST_CHILD") == "" {
		os.Exit(m.Run())
	}
	for i := range 3 {
		fmt.Print(i)
		At("loop")
	}
	fmt.Print(" end")
}

func TestAt(t *testing.T) {
	for setting, want := range map[string]string{
		"":       "012 end, <nil>",
		"other":  "012 end, <nil>",
		"loop":   "0, signal: killed",
		"loop:2": "01, signal: killed",
		"loop:4": "012 end, <nil>",
	} {
		child := exec.Command(os.Args[0])
		child.Env = []string{"CRASH_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0", "AGENTGATE_CRASH=" + setting}
		out, err := child.Output()
		if got := fmt.Sprintf("%s, %v", out, err); got != want {
			t.Errorf("AGENTGATE_CRASH=%s: got %q, want %q", setting, got, want)
		}
	}
}
