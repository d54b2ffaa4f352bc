package manifest

import (
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// Larger files are mapped and not read: a dump of a big cluster is several times the
// size of what is kept from it.
const mapAboveBytes = 32 << 20

// limitPages keeps the mapped files from filling memory during a pass, until stop is called.
func limitPages(files []*File) (stop func()) {
	done := make(chan struct{})
	for _, f := range files {
		if f.mapped {
			go dropPagesUntil(done, f.text)
		}
	}
	return func() { close(done) }
}

func dropPagesUntil(done <-chan struct{}, data []byte) {
	defer dropPages(data)
	for tick := time.Tick(25 * time.Millisecond); ; {
		select {
		case <-tick:
			dropPages(data)
		case <-done:
			return
		}
	}
}

// An arena hands out nodes, which are large, a slab at a time.
type arena struct {
	slabs []*slab
	free  []yaml.Node
}

type slab [32]yaml.Node

var spareSlabs = sync.Pool{New: func() any { return new(slab) }}

func (a *arena) node() *yaml.Node {
	if len(a.free) == 0 {
		s := spareSlabs.Get().(*slab)
		a.slabs, a.free = append(a.slabs, s), s[:]
	}
	n := &a.free[0]
	a.free = a.free[1:]
	return n
}

// recycle gives up the nodes, which must never be used again.
func (a *arena) recycle() {
	for _, s := range a.slabs {
		clear(s[:])
		spareSlabs.Put(s)
	}
	*a = arena{}
}
