package exec

import "sync/atomic"

// Session is the state that statements share: the keyspace that USE selects. It is safe for concurrent use.
type Session struct {
	Executor *Executor
	keyspace atomic.Pointer[string]
	// isShared marks the session of a DB, which rejects USE.
	isShared bool
}

// NewSharedSession returns a session that rejects USE, for unrelated goroutines to share.
func (e *Executor) NewSharedSession(keyspace string) *Session {
	session := &Session{Executor: e, isShared: true}
	session.keyspace.Store(&keyspace)
	return session
}

// Fork returns a session that starts in the same keyspace, and allows USE.
func (s *Session) Fork() *Session {
	fork := &Session{Executor: s.Executor}
	fork.keyspace.Store(s.keyspace.Load())
	return fork
}

// Keyspace returns the keyspace of unqualified names, or "" if there is none.
func (s *Session) Keyspace() string { return *s.keyspace.Load() }
