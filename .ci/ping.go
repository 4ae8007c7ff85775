// Ping succeeds if something listens on the unix socket that it is given. It
// stands in for the docker command on a machine that has an engine without one.
package main

import (
	"log"
	"net"
	"os"
)

func main() {
	if _, err := net.Dial("unix", os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
