package hostfile

import "testing"

func TestWithin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a/b", "/a"}: true, {"/a", "/"}: true, {"/", "/"}: true, {"~/a", "~"}: true, {"a/b", "a"}: true,
		{"/ab", "/a"}: false, {"/a", "/a/b"}: false, {"a", "/"}: false, {"~b", "~"}: false, {"/a", ""}: false, {"", ""}: false,
	} {
		if got := Within(pair[0], pair[1]); got != want {
			t.Errorf("Within(%q, %q) is %v", pair[0], pair[1], got)
		}
	}
}
