// Package crash lets a test kill the process at a named point, to show that
// whatever the process leaves behind there can be recovered.
//
// In a binary built with the tag crashpoints, AGENTGATE_CRASH=NAME kills the
// process when it first reaches [At] with that name, and NAME:N when it does so
// for the Nth time. With AGENTGATE_HOLD=FOLDER, At calls the unix socket of the
// point's name there, if there is one, and waits until the test hangs up. In any
// other binary At does nothing.
package crash
