package kv

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/rowdata"
)

const (
	// maxSearchPasses bounds the passes of EraseMatches. Each moves what it finds down at least one level, or removes it.
	maxSearchPasses = 16
	// maxRangesPerFile bounds the ranges that the search of one file returns.
	maxRangesPerFile = 64
	// cancelCheckKeys is how many keys a search reads between two tests of its context.
	cancelCheckKeys = 4096
)

// Pattern describes keys and values that have been deleted.
type Pattern struct {
	// Ranges holds every key that can match.
	Ranges []keys.Range
	// Matches gets a nil value for a deletion, and for each bound of a range deletion.
	Matches func(key, value []byte) bool
}

// EraseMatches rewrites the SSTables that hold a match of pattern, unless that was written after the call began. It reads
// the files themselves, because no iterator shows what was deleted earlier, such as the index entries of old
// values. It returns once a search has found nothing. [DB.EraseObsoleteFiles] must follow it.
func (db *DB) EraseMatches(ctx context.Context, pattern Pattern) error {
	if db.options.InMemory {
		return nil
	}
	unlock, err := db.lockErasure(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	lastSequence, err := db.FlushAll(ctx)
	if err != nil {
		return err
	}
	s := search{db: db, Pattern: pattern, lastSequence: lastSequence, cleanFiles: map[string]bool{}}
	for s.pass = 0; s.pass < maxSearchPasses; s.pass++ {
		ranges, err := s.findMatches(ctx)
		if err != nil || len(ranges) == 0 {
			return err
		}
		if err := db.eraseRanges(ctx, ranges, lastSequence, true); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the SSTables still hold deleted keys after %d compactions; stop deleting from the partition, and retry", rowdata.ErrIO, maxSearchPasses)
}

type search struct {
	Pattern
	db           *DB
	lastSequence int64
	pass         int
	// cleanFiles has the names of the files in which nothing matches.
	cleanFiles map[string]bool
}

// findMatches returns the ranges whose compaction replaces every live file that holds a match.
func (s *search) findMatches(ctx context.Context) ([]keys.Range, error) {
	for {
		ranges, err := s.searchLiveSSTables(ctx)
		// A file is missing if a compaction has replaced it since it was listed.
		if !errors.Is(err, errFileReplaced) {
			return ranges, err
		}
	}
}

var errFileReplaced = errors.New("the SSTable was replaced")

func (s *search) searchLiveSSTables(ctx context.Context) (ranges []keys.Range, err error) {
	sstables, err := s.db.listSSTables()
	if err != nil {
		return nil, err
	}
	for _, info := range sstables {
		// The file of a virtual SSTable also holds keys outside its bounds.
		if !info.Virtual && !slices.ContainsFunc(s.Ranges, getBounds(&info.TableInfo).Overlaps) {
			continue
		}
		matches, err := s.searchFile(ctx, &info)
		if err != nil {
			return nil, err
		}
		if !info.Virtual {
			ranges = append(ranges, matches...)
		} else if len(matches) > 0 || s.Matches(info.Smallest.UserKey, nil) || s.Matches(info.Largest.UserKey, nil) {
			ranges = append(ranges, getPrefixBounds(&info))
		}
	}
	return ranges, nil
}

func (s *search) searchFile(ctx context.Context, info *pebble.SSTableInfo) (matches []keys.Range, err error) {
	name := getFileName(info)
	if s.cleanFiles[name] && !info.Virtual {
		return nil, nil
	}
	err = s.db.readSSTable(ctx, name, func(reader *sstable.Reader) error {
		// The bottom level has no sequence numbers. What a compaction has left there after the first pass is live.
		pointMatches, pointErr := s.searchPoints(ctx, reader, s.pass == 0 || info.Virtual)
		spanMatches, spanErr := s.searchSpans(ctx, reader)
		matches = slices.Concat(pointMatches, spanMatches)
		return cmp.Or(pointErr, spanErr)
	})
	if errors.Is(err, fs.ErrNotExist) {
		live, listErr := listLiveFileNames(s.db.pebble)
		if listErr == nil && !live[name] {
			return nil, errFileReplaced
		}
	}
	if err != nil {
		return nil, cmp.Or(s.db.CheckCanceled(ctx), s.db.directory.wrapReadError(fmt.Errorf("%s: %w", name, err)))
	}
	s.cleanFiles[name] = len(matches) == 0
	return matches, nil
}

func (s *search) searchPoints(ctx context.Context, reader *sstable.Reader, includesUnnumbered bool) (matches []keys.Range, err error) {
	iterator, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, iterator.Close()) }()
	keyCount := 0
	for entry := iterator.First(); entry != nil; entry = iterator.Next() {
		keyCount++
		if keyCount%cancelCheckKeys == 0 {
			if err := s.db.CheckCanceled(ctx); err != nil {
				return nil, err
			}
		}
		sequence := int64(entry.SeqNum())
		if sequence > s.lastSequence || sequence == 0 && !includesUnnumbered {
			continue
		}
		value, _, err := entry.Value(nil)
		if err != nil {
			return nil, err
		}
		if s.Matches(entry.K.UserKey, value) {
			matches = appendMatch(matches, entry.K.UserKey, entry.K.UserKey)
		}
	}
	return matches, iterator.Error()
}

// searchSpans tests the bounds of range deletions and of range keys, whatever their sequence
// numbers: a compaction may have cut a newer one at a key that matches.
func (s *search) searchSpans(ctx context.Context, reader *sstable.Reader) (matches []keys.Range, err error) {
	for _, newIterator := range listOf(reader.NewRawRangeDelIter, reader.NewRawRangeKeyIter) {
		iterator, err := newIterator(ctx, sstable.NoFragmentTransforms, sstable.NoReadEnv)
		if err != nil {
			return nil, err
		}
		if iterator == nil {
			continue
		}
		var spanMatches []keys.Range
		span, err := iterator.First()
		for span != nil {
			if s.Matches(span.Start, nil) || s.Matches(span.End, nil) {
				spanMatches = appendMatch(spanMatches, span.Start, span.End)
			}
			span, err = iterator.Next()
		}
		iterator.Close()
		if err != nil {
			return nil, err
		}
		matches = append(matches, spanMatches...)
	}
	return matches, nil
}

// listOf builds a slice whose element type is internal to Pebble, and so cannot be named.
func listOf[T any](elements ...T) []T { return elements }

// appendMatch adds the keys from first to last, which follow every earlier match. Past maxRangesPerFile it extends the last range.
func appendMatch(matches []keys.Range, first, last []byte) []keys.Range {
	if len(matches) < maxRangesPerFile {
		matches = append(matches, keys.Range{Start: bytes.Clone(first)})
	}
	match := &matches[len(matches)-1]
	match.End = rowdata.AppendPrefixEnd(match.End[:0], last)
	return matches
}
