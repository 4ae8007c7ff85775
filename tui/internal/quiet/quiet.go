// Package quiet keeps Bubble Tea from querying the terminal as the program starts.
//
// Bubble Tea's init asks Lip Gloss for the background colour, and Lip Gloss
// asks the terminal. Where the terminal does not answer, that costs five
// seconds in every command. An answer given beforehand prevents the query; the
// console asks for itself when it opens.
//
// Of the packages whose imports are ready, Go initialises the one whose path
// sorts first. "agentgate/" sorts before "github.com/", so this package runs
// ahead of Bubble Tea as long as it imports nothing that Bubble Tea does not.
package quiet

import "github.com/charmbracelet/lipgloss"

func init() { lipgloss.SetHasDarkBackground(true) }
