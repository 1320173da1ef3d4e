package shell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/shell/internal/csvcopy"
)

// replaceFile atomically replaces the file at path with the output of write. If that fails,
// the file is unchanged. A new file gets mode 0600, and an existing one keeps its mode.
func replaceFile(path string, write func(io.Writer) error) error {
	existing, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return writeAndRename(path, 0o600, write)
	}
	if err != nil {
		return cqlerr.Invalidf("cannot write the rows: %w", err)
	}
	info, err := existing.Stat()
	if err == nil && !info.Mode().IsRegular() { // a pipe or a device has no contents to preserve
		return errors.Join(write(existing), existing.Close())
	}
	if err := errors.Join(err, existing.Close()); err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return writeAndRename(target, info.Mode().Perm(), write)
}

// writeAndRename writes a temporary file in the directory of path, and renames it to path.
func writeAndRename(path string, mode fs.FileMode, write func(io.Writer) error) error {
	tempFile, err := os.CreateTemp(filepath.Dir(path), ".ebb-*.partial")
	if err != nil {
		return cqlerr.Invalidf("cannot write the rows to %s: %w", path, errors.Unwrap(err))
	}
	err = write(tempFile)
	if err == nil {
		err = errors.Join(tempFile.Chmod(mode), tempFile.Sync())
	}
	err = errors.Join(err, tempFile.Close())
	if err == nil {
		err = os.Rename(tempFile.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(tempFile.Name()))
	}
	return nil
}

// findCSVSources finds the files of COPY FROM, and their total size.
func (sh *Shell) findCSVSources(ctx context.Context, cmd *csvcopy.Command) (sources []csvcopy.Source, size int64, err error) {
	paths, err := expandPaths(cmd.Path)
	if err != nil {
		return nil, 0, err
	}
	errFileInfo, _ := os.Stat(cmd.ErrFile) // it need not exist
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, 0, cqlerr.Invalidf("cannot read the rows: %w", err)
		case info.IsDir():
			return nil, 0, cqlerr.Invalidf("cannot read the rows: %s is a directory", path)
		case os.SameFile(info, errFileInfo):
			return nil, 0, cqlerr.Invalidf("ERRFILE cannot be %s, which is being imported", path)
		}
		size += info.Size()
		isRegular := info.Mode().IsRegular()
		open := func() (io.ReadCloser, error) { return sh.openCSVFile(ctx, path, isRegular) }
		sources = append(sources, csvcopy.Source{Name: path, FirstLine: 1, IsRegularFile: isRegular, Open: open})
	}
	return sources, size, nil
}

// openCSVFile opens path. Unless it is a regular file its reads may block, so they flush
// buffered writes and end when ctx is canceled.
func (sh *Shell) openCSVFile(ctx context.Context, path string, isRegular bool) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil || isRegular {
		return file, err
	}
	return struct {
		io.Reader
		io.Closer
	}{sh.conn.Input(&cancelableReader{ctx: ctx, source: file}), file}, nil
}

// expandPaths returns list if it names a file. Otherwise, as cqlsh does, it expands
// list as comma-separated names and glob patterns.
func expandPaths(list string) (paths []string, err error) {
	literalPath, err := expandHome(list)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(literalPath); !errors.Is(err, os.ErrNotExist) {
		return []string{literalPath}, nil
	}
	for item := range strings.SplitSeq(list, ",") {
		pattern, err := expandHome(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		matches, _ := filepath.Glob(pattern) // a malformed pattern is used as a literal name
		if len(matches) == 0 {
			matches = []string{pattern}
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}
