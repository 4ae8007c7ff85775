package supervisor

import "slices"

// A tail keeps the end of a stream, which is where a check says what failed.
type tail struct {
	data []byte
	cut  bool
}

const tailBytes = 128 << 10

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*tailBytes {
		t.data, t.cut = slices.Clone(t.data[len(t.data)-tailBytes:]), true
	}
	return len(p), nil
}

func (t *tail) bytes() []byte {
	if t.cut {
		return append([]byte("[earlier output was cut]\n"), t.data...)
	}
	return t.data
}
