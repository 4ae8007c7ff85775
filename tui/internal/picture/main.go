// Picture turns a capture of a terminal into an SVG, for the manual.
//
//	tmux capture-pane -e -p -N | go run ./tui/internal/picture [-light] > console.svg
//
// Every character is placed on its own cell, and lines and blocks are drawn as
// shapes, so the picture lines up whichever fonts the viewer has.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	light := flag.Bool("light", false, "draw on a light background")
	columns := flag.Int("columns", 0, "the terminal's width, if its longest line is shorter")
	flag.Parse()

	capture, err := io.ReadAll(os.Stdin)
	if err == nil {
		_, err = io.WriteString(os.Stdout, draw(parse(string(capture), *columns), newPalette(*light)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}
