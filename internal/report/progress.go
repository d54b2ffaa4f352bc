package report

import (
	"fmt"
	"io"
	"time"
)

// progressEvery is the pause before the first update and between the others, so
// that a short run shows none.
const progressEvery = 400 * time.Millisecond

// Progress keeps one line of a terminal up to date during a long run.
type Progress struct {
	terminal io.Writer
	last     time.Time
	shown    bool
}

// NewProgress returns a Progress that writes to a terminal.
func NewProgress(terminal io.Writer) *Progress {
	return &Progress{terminal: terminal, last: time.Now()}
}

// Update shows how many workloads are finished.
func (p *Progress) Update(done, total int) {
	if time.Since(p.last) >= progressEvery {
		fmt.Fprintf(p.terminal, "\rchecked %d of %d workloads\x1b[K", done, total)
		p.last, p.shown = time.Now(), true
	}
}

// Clear removes the line.
func (p *Progress) Clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		p.shown = false
	}
}
