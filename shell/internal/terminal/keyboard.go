package terminal

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	ctrlC  = 0x03
	escape = 0x1b

	// placeholderKey represents a sequence of at least minPlaceholderLength printable
	// characters. readline redraws after every key, so a long paste would otherwise
	// take quadratic time.
	placeholderKey       = '\uFFFF'
	minPlaceholderLength = 48

	// maxEscapeLength bounds the escape sequence of one key.
	maxEscapeLength = 8
)

// keyboard reads a terminal in raw mode continuously. It separates pasted text from
// key presses, and lets Ctrl-C cancel a running statement. It passes at most one line
// at a time to readline, so that cancellation also discards the rest of a paste.
type keyboard struct {
	// mu guards all other fields. changed is signaled when queue or closed changes.
	mu      sync.Mutex
	changed *sync.Cond
	queue   []rune
	// placeholderTexts holds the text of each placeholderKey that Read has returned and
	// takePlaceholderText has not consumed.
	placeholderTexts [][]rune
	// interrupt cancels the running statement. It is nil if there is none.
	interrupt context.CancelFunc
	// editing is set while a line is being read. If a statement is reading it,
	// as COPY does, Ctrl-C must end both the read and the statement.
	editing bool
	closed  bool
}

func newKeyboard(ctx context.Context, terminal io.Reader) *keyboard {
	k := new(keyboard)
	k.changed = sync.NewCond(&k.mu)
	context.AfterFunc(ctx, func() { _ = k.Close() })
	go k.readLoop(bufio.NewReaderSize(terminal, 64<<10))
	return k
}

// readLoop queues the terminal's input until a read fails. It decodes one chunk at a
// time: all the input that is available without blocking.
func (k *keyboard) readLoop(terminal *bufio.Reader) {
	var decoder pasteDecoder
	var chunk []rune
	for {
		r, _, err := terminal.ReadRune()
		if err != nil {
			_ = k.Close()
			return
		}
		chunk = append(chunk, r)
		if terminal.Buffered() == 0 {
			k.enqueue(decoder.decode(string(chunk)))
			chunk = chunk[:0]
		}
	}
}

func (k *keyboard) enqueue(keys []rune) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if index := slices.Index(keys, ctrlC); index >= 0 && k.interrupt != nil {
		k.interrupt()
		if !k.editing {
			index++ // only a pending ReadLine needs the Ctrl-C itself
		}
		k.queue = nil
		keys = keys[index:]
	}
	k.queue = append(k.queue, keys...)
	k.changed.Broadcast()
}

func (k *keyboard) setEditing(editing bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.editing = editing
}

// cancelOnInterrupt implements [Editor.CancelOnInterrupt].
func (k *keyboard) cancelOnInterrupt(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	k.setInterrupt(cancel)
	return ctx, func() {
		k.setInterrupt(nil)
		cancel()
	}
}

func (k *keyboard) setInterrupt(interrupt context.CancelFunc) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.interrupt = interrupt
}

// Read passes readline the next keys: one control key, one escape sequence, or
// consecutive printable characters. It blocks while the queue is empty.
func (k *keyboard) Read(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for len(k.queue) == 0 && !k.closed {
		k.changed.Wait()
	}
	if k.closed {
		return 0, io.EOF
	}
	printableCount := slices.IndexFunc(k.queue, func(r rune) bool { return r < ' ' || r == 0x7f })
	if printableCount < 0 {
		printableCount = len(k.queue)
	}
	keyCount := max(printableCount, 1)
	if k.queue[0] == escape { // keep a key's sequence, such as ESC [ 1 ; 5 C, out of a placeholder
		for keyCount < min(len(k.queue), maxEscapeLength) && k.queue[keyCount] >= ' ' {
			keyCount++
		}
	}
	keys := k.queue[:keyCount]
	k.queue = k.queue[keyCount:]
	if printableCount >= minPlaceholderLength {
		k.placeholderTexts = append(k.placeholderTexts, keys)
		return utf8.EncodeRune(p, placeholderKey), nil
	}
	return copy(p, string(keys)), nil // p is readline's buffer of several kilobytes, so keys fit
}

// takePlaceholderText removes and returns the text of the oldest [placeholderKey].
func (k *keyboard) takePlaceholderText() []rune {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.placeholderTexts) == 0 {
		return nil
	}
	text := k.placeholderTexts[0]
	k.placeholderTexts = k.placeholderTexts[1:]
	return text
}

// readKey waits for one key. If several are already queued, they are the next
// statement, so they stay queued and the result is a space.
func (k *keyboard) readKey(ctx context.Context) (key rune, ok bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.queue) > 1 {
		return ' ', true
	}
	for len(k.queue) == 0 && !k.closed && ctx.Err() == nil {
		k.changed.Wait() // everything that cancels ctx also broadcasts
	}
	if k.closed || ctx.Err() != nil {
		return 0, false
	}
	key, k.queue = k.queue[0], k.queue[1:]
	if key == escape || len(k.queue) == 1 && k.queue[0] == '\r' { // an arrow key, or q and Enter
		k.queue = nil
	}
	return key, true
}

// isClosed reports whether the terminal has disconnected or the session has ended.
func (k *keyboard) isClosed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.closed
}

// Close ends every pending and later read.
func (k *keyboard) Close() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed = true
	k.changed.Broadcast()
	return nil
}
