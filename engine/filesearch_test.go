package engine

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// sentinels makes random texts, and remembers what each stands for.
type sentinels struct {
	random       *rand.ChaCha8
	descriptions map[string]string
}

func newSentinels(seed uint64) *sentinels {
	return &sentinels{random: rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}), descriptions: map[string]string{}}
}

// newText returns a random text that is not remembered.
func (s *sentinels) newText(byteCount int) string {
	raw := make([]byte, byteCount/2)
	_, _ = s.random.Read(raw)
	return hex.EncodeToString(raw)
}

func (s *sentinels) add(description string) string {
	text := s.newText(32)
	s.descriptions[text] = description
	return text
}

// readFiles returns the bytes of each of the store's files. Those of an SSTable are followed by its decoded keys and values.
func (db *testDB) readFiles() map[string][]byte {
	names, err := db.fs.List("store")
	requireNoError(db.t, err)
	files := map[string][]byte{}
	for _, name := range names {
		file, err := db.fs.Open(db.fs.PathJoin("store", name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted after the listing
		}
		requireNoError(db.t, err)
		content, err := io.ReadAll(file)
		requireNoError(db.t, errors.Join(err, file.Close()))
		if strings.HasSuffix(name, ".sst") {
			content = append(content, decodeSSTable(content)...)
		}
		files[name] = content
	}
	return files
}

// decodeSSTable returns nothing for a file that is still being written.
func decodeSSTable(content []byte) (decoded []byte) {
	options := &pebble.Options{Merger: &pebble.Merger{Name: "ebb.cells"}}
	options.EnsureDefaults()
	reader, err := sstable.NewMemReader(content, options.MakeReaderOptions())
	if err != nil {
		return nil
	}
	defer reader.Close()
	iterator, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return nil
	}
	defer iterator.Close()
	for entry := iterator.First(); entry != nil; entry = iterator.Next() {
		decoded = append(append(decoded, entry.K.UserKey...), entry.InPlaceValue()...)
	}
	return decoded
}

func findText(files map[string][]byte, text string) (names []string) {
	for name, content := range files {
		if bytes.Contains(content, []byte(text)) {
			names = append(names, name)
		}
	}
	return names
}

// findFilesContaining returns the names of the store's files that contain text.
func (db *testDB) findFilesContaining(text string) []string { return findText(db.readFiles(), text) }

// expectStored fails unless each sentinel is in some file, which shows that the search works.
func (db *testDB) expectStored(s *sentinels) {
	db.t.Helper()
	files := db.readFiles()
	for text, description := range s.descriptions {
		if findText(files, text) == nil {
			db.t.Errorf("%s is in no file, even before it is erased", description)
		}
	}
}

func (db *testDB) expectErased(s *sentinels) {
	db.t.Helper()
	files := db.readFiles()
	for text, description := range s.descriptions {
		if names := findText(files, text); names != nil {
			db.t.Errorf("%s is still in %v", description, names)
		}
	}
}

// listSSTables returns the set of the store's SSTable files.
func (db *testDB) listSSTables() map[string]bool {
	names, err := db.fs.List("store")
	requireNoError(db.t, err)
	sstables := map[string]bool{}
	for _, name := range names {
		if strings.HasSuffix(name, ".sst") {
			sstables[name] = true
		}
	}
	return sstables
}

// countReplaced returns how many of an earlier result of listSSTables no longer exist.
func (db *testDB) countReplaced(earlier map[string]bool) (count int) {
	current := db.listSSTables()
	for name := range earlier {
		if !current[name] {
			count++
		}
	}
	return count
}
