package server

import "syscall"

// resourceExhaustionErrors are the errors of Accept when sockets or buffers are exhausted: WSAEMFILE and WSAENOBUFS.
var resourceExhaustionErrors = []error{syscall.Errno(10024), syscall.Errno(10055)}

// getDescriptorLimit returns 0, since Windows has no limit that sockets and files share.
func getDescriptorLimit() int { return 0 }
