package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
)

// DefaultAddress is Cassandra's usual port, on loopback.
const DefaultAddress = "127.0.0.1:9042"

// ErrNeedsPassword is the error for serving without a password on an address that other machines can reach.
var ErrNeedsPassword = errors.New("other machines can reach this address, so it needs a password")

// Listen opens a TCP address, or [DefaultAddress] if that is empty, for [Server.Serve].
// Unless the server will have a password, it rejects any address but loopback.
func Listen(address string, hasPassword bool) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", cmp.Or(address, DefaultAddress))
	if err != nil {
		return nil, err
	}
	if err := checkPasswordRequirement(resolved, hasPassword); err != nil {
		return nil, err
	}
	network := "tcp"
	if resolved.IP.To4() != nil {
		network = "tcp4" // otherwise 0.0.0.0 would also listen on IPv6
	}
	return net.Listen(network, resolved.String())
}

func checkPasswordRequirement(address net.Addr, hasPassword bool) error {
	if hasPassword || isLocal(address) {
		return nil
	}
	return fmt.Errorf("%s: %w", address, ErrNeedsPassword)
}

// isLocal reports whether only this machine can reach an address.
func isLocal(address net.Addr) bool {
	switch address := address.(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	default:
		return false
	}
}
