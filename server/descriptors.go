package server

import (
	"cmp"
	"log/slog"
)

// connectionLimits bounds the sockets that a server holds.
type connectionLimits struct {
	// served is the limit on connections that are served, and rejected on the
	// further ones that stay open to receive an Overloaded error.
	served, rejected int
}

// fitConnectionLimits returns the limits for maxConnections in a process that may
// open descriptorLimit files. Zero means that the process has no limit.
//
// The store's file cache takes up to a quarter of the descriptors. Its WAL, flushes
// and compactions, and the rest of the program, get reservedDescriptors more.
func fitConnectionLimits(maxConnections, descriptorLimit int) connectionLimits {
	if descriptorLimit == 0 {
		return connectionLimits{served: maxConnections, rejected: maxRejectedConnections}
	}
	quarter := descriptorLimit / 4
	socketCount := descriptorLimit - quarter - min(reservedDescriptors, quarter)
	rejected := min(maxRejectedConnections, socketCount/8)
	return connectionLimits{served: min(maxConnections, socketCount-rejected), rejected: rejected}
}

// initConnectionLimits sets s.limits, and logs if the descriptor limit lowers them.
func (s *Server) initConnectionLimits() {
	requested := cmp.Or(s.MaxConnections, DefaultMaxConnections)
	descriptorLimit := s.getDescriptorLimit()
	s.limits = fitConnectionLimits(requested, descriptorLimit)
	if s.limits.served < requested {
		s.log(slog.LevelWarn, "lowered the connection limit to leave file descriptors for the store; raise ulimit -n to allow more",
			"requested", requested, "max_connections", s.limits.served, "descriptor_limit", descriptorLimit)
	}
}
