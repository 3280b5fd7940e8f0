package parallel

import "io"

// ReadAhead reads r on another core, up to a few blocks of this size before they are needed. It serves a
// reader that works for its bytes, as one that unpacks does. Once Close has returned, r is no longer in use.
func ReadAhead(r io.Reader, size int) io.ReadCloser {
	const blocks = 4
	a := &aheadReader{filled: make(chan []byte, blocks), free: make(chan []byte, blocks)}
	for range blocks {
		a.free <- nil
	}
	go a.fill(r, size)
	return a
}

type aheadReader struct {
	filled, free  chan []byte
	err           error // why filled was closed
	block, unread []byte
}

func (a *aheadReader) fill(r io.Reader, size int) {
	defer close(a.filled)
	for block := range a.free {
		if block == nil {
			block = make([]byte, size)
		}
		// io.ReadFull would make the end of r look like r's own io.ErrUnexpectedEOF.
		block = block[:0]
		for len(block) < size && a.err == nil {
			var n int
			n, a.err = r.Read(block[len(block):size])
			block = block[:len(block)+n]
		}
		a.filled <- block
		if a.err != nil {
			return
		}
	}
}

func (a *aheadReader) Read(p []byte) (int, error) {
	for len(a.unread) == 0 {
		if a.block != nil {
			a.free <- a.block
		}
		var isOpen bool
		a.block, isOpen = <-a.filled
		if !isOpen {
			return 0, a.err
		}
		a.unread = a.block
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}

func (a *aheadReader) Close() error {
	close(a.free)
	for range a.filled { //nolint:revive // This waits for fill to return.
	}
	return nil
}
