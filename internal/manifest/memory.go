package manifest

import (
	"runtime"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// Larger files are mapped and not read: a dump of a big cluster is several times the
// size of what is kept from it.
const mapAboveBytes = 32 << 20

// paceMemory tunes the use of memory to a pass over files, until stop is called.
func paceMemory(files []*File) (stop func()) {
	done := make(chan struct{})
	size, onHeap := 0, 0
	for _, f := range files {
		if size += len(f.text); f.mapped {
			go dropPagesUntil(done, f.text)
		} else {
			onHeap += len(f.text)
		}
	}
	// Parsing makes much garbage and keeps little, so the collector would run every
	// few documents. This tops the heap up to a floor, and is never touched.
	const floor = 20 << 20
	var ballast []byte
	if size > 1<<20 && onHeap < floor {
		ballast = make([]byte, floor-onHeap)
	}
	return func() {
		close(done)
		runtime.KeepAlive(ballast)
	}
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
