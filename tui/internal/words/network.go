package words

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func address(d store.Destination) string {
	return safe.Line(net.JoinHostPort(string(d.Host), strconv.Itoa(d.Port)))
}

// Destination names a host and port, with the request to it if that was read.
func Destination(d store.Destination) string {
	if d.Method == "" {
		return address(d)
	}
	return line(d.Method) + " " + address(d) + line(d.Path)
}

func network(n *store.Network, t store.Task) []Fact {
	facts := []Fact{{"Host", address(n.Destination)}}
	if n.Method != "" {
		request := line(n.Method) + " " + line(n.Path)
		if n.Query != "" {
			request += "?" + line(n.Query)
		}
		facts = append(facts, Fact{"Request", request})
	}
	if n.Size > 0 {
		facts = append(facts, Fact{"Sends", Size(n.Size) + ", not shown"})
	} else if n.Size < 0 {
		facts = append(facts, Fact{"Sends", "a body of unknown length, not shown"})
	}
	covers := map[store.Extent]string{
		store.ExtentRequest:    "covers this request, and any to the same URL that wait, with whatever headers and body they have",
		store.ExtentHost:       "covers each connection that waits for this host and port, with all that it sends and fetches until it closes",
		store.ExtentRegistries: "grants every rule below for the rest of the task, or for the project if you choose; a no is not asked again",
	}[n.Covers]
	return append(facts,
		Fact{"Waits", "at the gateway of " + safe.Line(t.Label()) + "; nothing has been sent or looked up"},
		Fact{"Can send", "anything that the task can read, if only in a URL"},
		Fact{"Approval", covers},
	)
}

// Connection says what became of one connection or request.
func Connection(c store.Connection) string {
	text := Destination(c.Destination)
	if c.Inbound {
		text = fmt.Sprintf("forwarded to port %d", c.Port)
	} else if c.Host == "" {
		text = "no destination"
	}
	var notes []string
	add := func(holds bool, note string) {
		if holds {
			notes = append(notes, note)
		}
	}
	add(c.Address != "", "at "+safe.Line(c.Address))
	add(c.Status != 0, "status "+strconv.Itoa(c.Status))
	add(c.Open, "still open")
	add(c.Sent+c.Received > 0, Size(c.Sent)+" sent, "+Size(c.Received)+" received")
	add(c.Repeats > 0, Count(c.Repeats+1, "time"))
	text = strings.Join(append([]string{text}, notes...), ", ")
	if c.Rule != "" {
		text += " (" + line(c.Rule) + ")"
	}
	return because(text, c.Error)
}

func connections(e store.Connections) string {
	if len(e.Connections) == 1 && !e.Cut {
		return Connection(e.Connections[0])
	}
	var places []store.Text
	total, failed := 0, 0
	for _, c := range e.Connections {
		place := store.Text(net.JoinHostPort(string(c.Host), strconv.Itoa(c.Port)))
		if c.Host != "" && !slices.Contains(places, place) {
			places = append(places, place)
		}
		if total += 1 + c.Repeats; c.Error != "" {
			failed += 1 + c.Repeats
		}
	}
	text := Count(total, "connection")
	if len(places) > 0 {
		text += " to " + list(places, 0, line)
	}
	if failed > 0 {
		text += fmt.Sprintf("; %d refused or failed", failed)
	}
	if e.Cut {
		text += "; limits.output in the policy was met"
	}
	return text
}
