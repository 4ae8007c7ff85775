// Package soak holds the tests that repeat something many times, at random, against
// the real binary and a real engine. `make soak` runs them, and docs/testing.md
// says what each does.
//
// To add one, write a test in a file of its own. It makes a rig with newRig, and
// plays the rounds that rig.rounds gives it.
package soak
