// Serve runs a scripted model on loopback, for the bench and for trying an agent by hand.
// It prints its URL, and then logs each request to standard error.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"agentgate/testdata/harness/model"
)

func main() {
	port := flag.Int("port", 0, "the port, or 0 for any")
	keys := flag.String("key", "", "the keys to accept, with commas between, or none for all")
	requests := flag.String("requests", os.DevNull, "a `file` for each request's headers and body")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: serve [-port N] [-key KEY] [-requests FILE] SCRIPT")
	}
	log.Fatal(serve(*port, *keys, *requests, flag.Arg(0)))
}

func serve(port int, keys, requests, file string) error {
	script, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	kept, err := os.Create(requests)
	if err != nil {
		return err
	}
	server, err := model.New(string(script), model.Options{Keys: strings.Fields(strings.ReplaceAll(keys, ",", " ")), Log: os.Stderr, Requests: kept})
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, server)
}
