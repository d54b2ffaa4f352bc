package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubestow/kubestow/internal/source"
)

// Stdin is the Name of the File read from standard input.
const Stdin = "<stdin>"

// Extensions are those of the files that a directory is searched for.
var Extensions = []string{"yaml", "yml", "json"}

// A File is the text of one input.
type File struct {
	// Name is the path as the user gave it, or [Stdin].
	Name string

	// text is UTF-8, and keeps its byte-order mark.
	text []byte
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
	// found files came from searching a directory, and need not be manifests.
	found bool
	// mapped says that text is the file's own pages, and not on the heap.
	mapped bool
}

// NewFile returns a File with the given contents, which it does not copy.
func NewFile(name string, data []byte) (*File, error) {
	f := &File{Name: name, text: data}
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return f, nil
	}
	var err error
	if f.text, err = f.encoding.NewDecoder().Bytes(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Load reads a command's inputs: files, "-" for stdin, and directories. These are
// searched at any depth, in lexical order, for the manifests among their files; names
// that begin with a dot are passed over. A file that is reached twice is read once.
func Load(inputs []string, stdin io.Reader) ([]*File, error) {
	paths, err := expand(inputs)
	if err != nil {
		return nil, err
	}
	files := make([]*File, len(paths))
	if _, err := inParallel(len(paths), func(i int) error {
		f, err := paths[i].read(stdin)
		if err == nil && (!f.found || f.isManifest()) {
			files[i] = f
		}
		return err
	}); err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return f == nil })
	if len(files) == 0 && len(inputs) > 0 {
		return nil, fmt.Errorf("no manifests in %s", strings.Join(inputs, ", "))
	}
	return files, nil
}

func (p inputPath) read(stdin io.Reader) (*File, error) {
	name, r := Stdin, stdin
	if p.name != "-" {
		file, err := os.Open(p.name)
		if err != nil {
			return nil, fileError(p.name, err)
		}
		defer file.Close()
		name, r = p.name, file
	}
	data, mapped, err := readAll(r)
	if err != nil {
		return nil, fileError(name, err)
	}
	f, err := NewFile(name, data)
	if err != nil {
		return nil, err
	}
	f.found, f.mapped = p.found, mapped && f.encoding == nil
	return f, nil
}

func readAll(r io.Reader) (data []byte, mapped bool, err error) {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return readRegular(file, info.Size())
		}
	}
	data, err = io.ReadAll(io.LimitReader(r, maxPipeBytes+1))
	if len(data) > maxPipeBytes {
		err = fmt.Errorf("more than the limit of %d GiB for a pipe; save it to a file", maxPipeBytes>>30)
	}
	return data, false, err
}

func readRegular(file *os.File, size int64) (data []byte, mapped bool, err error) {
	if size > maxFileBytes {
		return nil, false, fmt.Errorf("larger than the limit of %d GiB", maxFileBytes>>30)
	}
	if size > mapAboveBytes {
		if data = mapFile(file, int(size)); data != nil {
			return data, true, nil
		}
	}
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = buf.ReadFrom(file)
	return buf.Bytes(), false, err
}

// fileError words err as "name: cause", without the system call that met it.
func fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &source.Error{At: source.Position{File: name}, Err: err}
}
