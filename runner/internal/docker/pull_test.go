package docker

import (
	"strings"
	"testing"
)

func TestAPullIsSummedUpUntilItsError(t *testing.T) {
	var last string
	err := followPull(strings.NewReader(`{"status":"Pulling from a","id":"1"}
		{"status":"Already exists","id":"a"} {"status":"Pulling fs layer","id":"b"}
		{"status":"Downloading","id":"b","progressDetail":{"current":1024,"total":4096}}
		{"error":"unexpected EOF"}`), func(text string) { last = text })
	if last != "1 of 2 layers, 1KiB of 4KiB" || err == nil || err.Error() != "unexpected EOF" {
		t.Errorf("it ends with %q, %v", last, err)
	}
}
