package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// A file has data or, in a tar archive, is a symbolic link.
type file struct {
	name, link string
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// modified is fixed, so that the same source gives the same archive.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// writeArchive puts files under the directory top, in the format that name ends with.
func writeArchive(name, top string, files []file) error {
	write := writeTarGz
	if strings.HasSuffix(name, ".zip") {
		write = writeZip
	}
	var archive bytes.Buffer
	if err := write(&archive, top, files); err != nil {
		return err
	}
	return os.WriteFile(name, archive.Bytes(), 0o644)
}

func writeTarGz(w io.Writer, top string, files []file) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		header := &tar.Header{Name: path.Join(top, f.name), Mode: int64(f.mode()), Size: int64(len(f.data)), ModTime: modified}
		if f.link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, f.link
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, top string, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: path.Join(top, f.name), Method: zip.Deflate, Modified: modified}
		header.SetMode(f.mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
