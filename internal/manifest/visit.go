package manifest

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Files up to this size, which takes in those written by hand, have the syntax of
// every document checked. In larger ones, documents that nobody wants go unread.
const fullCheckBytes = 64 << 10

// Any wants objects of every type.
func Any(Type) bool { return true }

// Objects returns every object of the files. They hold on to their syntax trees, so
// input that may be large is better read with [Visit].
func Objects(files []*File) ([]*Object, error) {
	return Visit(files, Any, func(o *Object) (*Object, error) { return o, nil })
}

// Visit calls visit for each object of a wanted type, with Lists replaced by their
// items, and returns the results in the order of the input, or the first error in
// that order. Both functions are called from several goroutines, and now and then twice
// for one object, so visit should return what it finds and not store it.
func Visit[T any](files []*File, want func(Type) bool, visit func(*Object) (T, error)) ([]T, error) {
	results, err := eachTree(files, want, func(_ *tree, objects []*Object) ([]T, error) {
		return visitAll(objects, visit)
	})
	return slices.Concat(results...), err
}

func visitAll[T any](objects []*Object, visit func(*Object) (T, error)) ([]T, error) {
	results := make([]T, len(objects))
	for i, o := range objects {
		var err error
		if results[i], err = visit(o); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// eachTree returns do's result for each chunk, which is zero for one that holds no
// wanted object.
func eachTree[R any](files []*File, want func(Type) bool, do func(*tree, []*Object) (R, error)) ([]R, error) {
	defer limitPages(files)()
	perFile := make([][]chunk, len(files))
	if _, err := inParallel(len(files), func(i int) (err error) {
		perFile[i], err = files[i].chunks()
		return err
	}); err != nil {
		return nil, err
	}
	chunks := slices.Concat(perFile...)
	results := make([]R, len(chunks))
	for next := 0; ; {
		failed, err := inParallel(len(chunks)-next, func(i int) error {
			t, objects, err := chunks[next+i].objects(want)
			if err == nil && len(objects) > 0 {
				results[next+i], err = do(t, objects)
			}
			return err
		})
		if err == nil {
			return results, nil
		}
		// An item that does not parse alone may do so as part of its List.
		failed += next
		parent := chunks[failed].list
		if _, ok := errors.AsType[syntaxError](err); !ok || parent == nil || len(parent.text()) > maxChunkBytes {
			return nil, err
		}
		first, last := failed, failed
		for first > 0 && chunks[first-1].list == parent {
			first--
		}
		for last+1 < len(chunks) && chunks[last+1].list == parent {
			last++
		}
		clear(results[first : last+1])
		chunks[last], next = parent.chunk, last
	}
}

// objects parses c unless it plainly holds nothing that is wanted.
func (c chunk) objects(want func(Type) bool) (*tree, []*Object, error) {
	if c.list == nil && !c.json && len(c.file.text) > fullCheckBytes {
		if t, ok := skim(c.text()); ok && !t.isList() && !want(t) && misspeltWorkload(t) == nil {
			return nil, nil, nil
		}
	}
	t, err := c.parse()
	if err != nil || t.root == nil {
		return nil, nil, err
	}
	finder := objectFinder{tree: t, want: want}
	switch {
	case c.list == nil:
		err = finder.add(t.root, nil, Type{})
	case c.json:
		err = finder.add(t.root, nil, c.list.itemType())
	default:
		err = finder.addItems(t.root, nil, c.list.itemType())
	}
	return t, finder.objects, err
}

// inParallel calls do for 0 to n-1 on every core, and returns the lowest index that
// failed, with its error. Higher ones may not have been called.
func inParallel(n int, do func(i int) error) (int, error) {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failed   = n
		firstErr error
		wg       sync.WaitGroup
	)
	work := func() {
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			if err := do(i); err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < failed {
					failed, firstErr = i, err
				}
				mu.Unlock()
			}
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
	return failed, firstErr
}
