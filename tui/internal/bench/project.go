package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// project makes a git repository of so many source files, each of about 3 kB,
// twenty to a folder and packed as in a clone.
func (r *rig) project(name string, files int) error {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range files {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		if err := r.write(name+"/"+sourcePath(i), source(random, 60)); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"init", "-q"},
		{"-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "."}, // writes one pack
		{"commit", "-q", "-m", "Begin"},
		{"repack", "-q", "-d"},
	} {
		if err := r.do(name, "git", args...); err != nil {
			return err
		}
	}
	return nil
}

func sourcePath(i int) string {
	return fmt.Sprintf("src/area%d/part%d/file%d.go", i/1000, i/20%50, i%20)
}

// source returns lines that a lexer of Go has work with.
func source(random *rand.Rand, lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "var total%d = add(%d, \"item\") // step %d\n", i, random.Uint32(), random.IntN(100))
	}
	return text.String()
}
