package main

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// shape returns the outline of a line or block character, relative to its
// cell's corner, or "" for any other. A font's own would leave gaps between
// rows.
func shape(text string) string {
	const midX, midY = cellWidth / 2, cellHeight / 2
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case r >= '▁' && r <= '█':
		height := cellHeight * int(r-'▁'+1) / 8
		return box(0, cellHeight-height, cellWidth, height)
	case r >= '▉' && r <= '▏':
		return box(0, 0, cellWidth*int('▏'-r+1)/8, cellHeight)
	case r == '▀':
		return box(0, 0, cellWidth, midY)
	case r == '▐':
		return box(midX, 0, cellWidth-midX, cellHeight)
	case r == '━':
		return box(0, midY-1, cellWidth, 3)
	case r == '┃':
		return box(midX-1, 0, 3, cellHeight)
	case r == '╭':
		return fmt.Sprintf("m%d %dv-5q0-5 5-5v1q-4 0-4 4v5z", midX, cellHeight)
	case r == '╮':
		return fmt.Sprintf("m%d %dv-5q0-5-5-5v1q4 0 4 4v5z", midX+1, cellHeight)
	case r == '╰':
		return fmt.Sprintf("m%d 0v5q0 5 5 5v-1q-4 0-4-4v-5z", midX)
	case r == '╯':
		return fmt.Sprintf("m%d 0v5q0 5-5 5v-1q4 0 4-4v-5z", midX+1)
	}
	var arms string
	if strings.ContainsRune("─┐┘┤┬┴┼╴", r) {
		arms += box(0, midY, midX+1, 1)
	}
	if strings.ContainsRune("─┌└├┬┴┼╶", r) {
		arms += box(midX, midY, cellWidth-midX, 1)
	}
	if strings.ContainsRune("│└┘├┤┴┼╵", r) {
		arms += box(midX, 0, 1, midY+1)
	}
	if strings.ContainsRune("│┌┐├┤┬┼╷", r) {
		arms += box(midX, midY, 1, cellHeight-midY)
	}
	return arms
}

// box outlines a rectangle, and returns the pen to where it was.
func box(x, y, width, height int) string {
	return fmt.Sprintf("m%d %dh%dv%dh%dzm%d %d", x, y, width, height, -width, -x, -y)
}
