package guardfs

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// MarksFile says how much of Pebble's manifest and WALs is known to be durable. Pebble
// takes a corrupt or missing end of those for a torn write, and opens without it.
// A stale MarksFile only claims less, and a torn one claims nothing.
const MarksFile = "MARKS"

const (
	markPattern = "%s %d %08x\n"
	endPattern  = "end %08x\n"
	// maxMarksBytes is far more than the marks of the few files that are in use.
	maxMarksBytes = 1 << 20
)

var castagnoliTable = crc32.MakeTable(crc32.Castagnoli)

// Mark describes a prefix of a file, all of which has been synced.
type Mark struct {
	Name     string
	Size     int64
	checksum uint32
}

func (m *Mark) extend(data []byte) {
	m.Size += int64(len(data))
	m.checksum = crc32.Update(m.checksum, castagnoliTable, data)
}

// IsWAL distinguishes the mark of a WAL from that of a manifest.
func (m Mark) IsWAL() bool { return strings.HasSuffix(m.Name, ".log") }

// Matches reports whether the file in the directory at path still starts with the marked bytes.
func (m Mark) Matches(disk vfs.FS, path string) (bool, error) {
	f, err := disk.Open(disk.PathJoin(path, m.Name))
	if err != nil {
		return false, err
	}
	defer f.Close()
	hash := crc32.New(castagnoliTable)
	size, err := io.Copy(hash, io.LimitReader(f, m.Size))
	return size == m.Size && hash.Sum32() == m.checksum, err
}

// ReadMarks returns the marks of the directory at path, or none if its MarksFile is missing or torn.
func ReadMarks(disk vfs.FS, path string) ([]Mark, error) {
	f, err := disk.Open(disk.PathJoin(path, MarksFile))
	if err != nil {
		return nil, ignoreNotExist(err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxMarksBytes))
	if err != nil {
		return nil, err
	}
	var marks []Mark
	for line := range strings.Lines(string(text)) {
		var mark Mark
		if _, err := fmt.Sscanf(line, markPattern, &mark.Name, &mark.Size, &mark.checksum); err != nil {
			break
		}
		marks = append(marks, mark)
	}
	if !bytes.HasPrefix(text, encodeMarks(marks)) {
		return nil, nil
	}
	return marks, nil
}

func encodeMarks(marks []Mark) (text []byte) {
	for _, mark := range marks {
		text = fmt.Appendf(text, markPattern, mark.Name, mark.Size, mark.checksum)
	}
	return fmt.Appendf(text, endPattern, crc32.Checksum(text, castagnoliTable))
}

// markSet maintains the MarksFile of a directory. It ignores failures to write it.
type markSet struct {
	disk vfs.FS
	path string

	mu       sync.Mutex
	isLoaded bool
	file     vfs.File
	// durable has the marks of the files whose names are durable, and created
	// those of the files that were created since the directory was synced.
	durable, created []Mark
}

func hasName(name string) func(Mark) bool { return func(mark Mark) bool { return mark.Name == name } }

// add registers a new manifest or WAL.
func (s *markSet) add(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isLoaded {
		s.isLoaded = true
		stored, _ := ReadMarks(s.disk, s.path)
		s.durable = slices.DeleteFunc(stored, func(mark Mark) bool {
			_, err := s.disk.Stat(s.disk.PathJoin(s.path, mark.Name))
			return err != nil
		})
	}
	name := s.disk.PathBase(path)
	s.durable = slices.DeleteFunc(s.durable, hasName(name))
	s.created = append(slices.DeleteFunc(s.created, hasName(name)), Mark{Name: name})
}

// remove omits a deleted file from the next save.
func (s *markSet) remove(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := s.disk.PathBase(path)
	s.durable = slices.DeleteFunc(s.durable, hasName(name))
	s.created = slices.DeleteFunc(s.created, hasName(name))
}

// advance replaces a file's mark.
func (s *markSet) advance(mark Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index := slices.IndexFunc(s.created, hasName(mark.Name)); index >= 0 {
		s.created[index] = mark
	} else if index := slices.IndexFunc(s.durable, hasName(mark.Name)); index >= 0 {
		s.durable[index] = mark
		s.save()
	}
}

// syncDirectory runs fsync, after which the files that were created before it can be marked.
func (s *markSet) syncDirectory(fsync func() error) error {
	s.mu.Lock()
	created := slices.Clone(s.created)
	s.mu.Unlock()
	if err := fsync(); err != nil || len(created) == 0 {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, mark := range created {
		index := slices.IndexFunc(s.created, hasName(mark.Name))
		if index < 0 {
			continue
		}
		s.durable = append(s.durable, s.created[index])
		s.created = slices.Delete(s.created, index, index+1)
	}
	s.removeOlderManifests()
	s.save()
	return nil
}

// removeOlderManifests keeps the mark of only the newest manifest. The caller holds mu.
func (s *markSet) removeOlderManifests() {
	var newest string
	for _, mark := range s.durable {
		if !mark.IsWAL() && CompareFileNames(mark.Name, newest) > 0 {
			newest = mark.Name
		}
	}
	s.durable = slices.DeleteFunc(s.durable, func(mark Mark) bool { return !mark.IsWAL() && mark.Name != newest })
}

// save overwrites the start of the file. The caller holds mu.
func (s *markSet) save() {
	if s.file == nil {
		file, err := s.disk.OpenReadWrite(s.disk.PathJoin(s.path, MarksFile), vfs.WriteCategoryUnspecified)
		if err != nil {
			return
		}
		s.file = file
	}
	_, _ = s.file.WriteAt(encodeMarks(s.durable), 0)
}

// sync makes the saved marks survive a power failure.
func (s *markSet) sync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.SyncData()
	}
}

func (s *markSet) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
