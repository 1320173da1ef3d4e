package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"

	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// runHandshake handles TLS, STARTUP and authentication, one request at a time. It reports
// whether the client may now send statements. Any error ends the connection.
func (c *conn) runHandshake() bool {
	if err := c.socket.HandshakeTLS(); err != nil {
		if !errors.Is(err, io.EOF) {
			c.logError(slog.LevelWarn, "the TLS handshake failed", err)
		}
		c.abort()
		return false
	}
	c.socket.SetReadTimeout()
	defer c.socket.ClearReadTimeout()
	for done := false; !done; {
		header, body, err := c.readHandshakeRequest()
		if err == nil {
			done, err = c.handleHandshake(header, body)
		}
		if err != nil {
			if _, isProtocolError := errors.AsType[*frame.Error](err); isProtocolError {
				c.sendAndFlush(frame.EncodeError(nil, header, err))
			} else {
				c.abort()
			}
			return false
		}
	}
	return true
}

// readHandshakeRequest reads and decompresses a request of at most maxHandshakeSize bytes.
func (c *conn) readHandshakeRequest() (frame.Header, []byte, error) {
	header, err := c.reader.ReadHeader()
	if err != nil {
		return header, nil, err
	}
	if c.rejected {
		err = frame.Errorf(protocol.Overloaded, "the server has reached its limit of %d connections", c.server.limits.served)
		c.logError(slog.LevelWarn, "rejected a connection", err)
		return header, nil, err
	}
	body, err := allocateHandshakeBody(header.Length)
	if err != nil {
		return header, nil, err
	}
	if err := c.reader.ReadBody(body); err != nil {
		return header, nil, err
	}
	body, err = c.decompress(header, body, allocateHandshakeBody)
	return header, body, err
}

func allocateHandshakeBody(size int64) ([]byte, error) {
	if size > maxHandshakeSize {
		return nil, frame.Errorf(protocol.ProtocolError, "a request of %d bytes exceeds the limit of %d bytes before login", size, maxHandshakeSize)
	}
	return make([]byte, size), nil
}

// handleHandshake responds to one request of the handshake, and reports whether it was the last.
func (c *conn) handleHandshake(header frame.Header, body []byte) (done bool, err error) {
	started := c.version != 0
	switch {
	case header.Op == frame.OpOptions:
		c.sendAndFlush(frame.EncodeSupported(nil, header))
		return false, nil
	case !started && header.Op == frame.OpStartup:
		return c.handleStartup(header, body)
	case !started:
		return false, frame.Errorf(protocol.ProtocolError, "received opcode %#02x before STARTUP", byte(header.Op))
	case header.Op == frame.OpAuthResponse:
		return true, c.handleAuthResponse(header, body)
	}
	return false, frame.Errorf(protocol.ProtocolError, "received opcode %#02x before login, and this server requires a password", byte(header.Op))
}

// handleStartup sets the connection's version and compression. The handshake is done
// unless the server requires a password.
func (c *conn) handleStartup(header frame.Header, body []byte) (done bool, err error) {
	c.compression, err = frame.DecodeStartup(header, body)
	if err != nil {
		return false, err
	}
	done = c.server.Password == ""
	if done {
		c.sendAndFlush(frame.EncodeReady(nil, header))
	} else {
		c.sendAndFlush(frame.EncodeAuthenticate(nil, header))
	}
	c.version = header.Version
	c.reader.Configure(c.version, c.compression)
	c.responses.ConfigureWriter(c.version, c.compression)
	return done, nil
}

func (c *conn) handleAuthResponse(header frame.Header, body []byte) error {
	password, err := frame.DecodePassword(header, body)
	// Comparing hashes keeps the password's length from affecting the timing too.
	actualHash := sha256.Sum256(password)
	expectedHash := sha256.Sum256([]byte(c.server.Password))
	if err == nil && subtle.ConstantTimeCompare(actualHash[:], expectedHash[:]) == 0 {
		err = frame.Errorf(protocol.BadCredentials, "the password is wrong")
	}
	if err != nil {
		c.logError(slog.LevelWarn, "rejected a login", err)
		// The connection counts toward MaxConnections during the delay, even if the client
		// disconnects. So that limit also bounds the rate of guesses, without a lockout.
		select {
		case <-c.server.after(failedLoginDelay):
		case <-c.ctx.Done():
		}
		return err
	}
	c.sendAndFlush(frame.EncodeAuthSuccess(nil, header))
	return nil
}

func (c *conn) sendAndFlush(response []byte) {
	c.responses.Send(response)
	c.responses.Flush()
}
