// Package gateway is a sandbox's only way to the network.
package gateway
