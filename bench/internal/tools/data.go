package tools

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// click is a row of four short columns, as text. Successive rows have pseudorandom user IDs.
type click struct{ user, url, date, name string }

func generateClick(n int) click {
	var id uuid.UUID
	random := measure.Hash64(uint64(n))
	binary.BigEndian.PutUint64(id[:], random)
	binary.BigEndian.PutUint64(id[8:], measure.Hash64(random))
	id[6] = id[6]&0x0f | 0x40 // UUID version 4
	id[8] = id[8]&0x3f | 0x80 // RFC 4122 variant
	date := time.Unix(1_700_000_000+int64(n), 0).UTC().Format("2006-01-02 15:04:05-0700")
	return click{id.String(), fmt.Sprintf("http://example.org/%d", random%100_000), date, fmt.Sprint("user", n)}
}

// Format strings for one row. Each takes the four columns as arguments.
const (
	csvRowFormat    = "%s,%s,%s,%s\n"
	cqlInsertFormat = "INSERT INTO clicks (userid, url, date, name) VALUES (%s, '%s', '%s', '%s');\n"
	sqlInsertFormat = "INSERT INTO clicks (userid, url, date, name) VALUES ('%s', '%s', '%s', '%s');\n"
)

// writeRows writes a file of n rows, and syncs it so that its writeback does not slow a trial.
func writeRows(path, format string, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for i := range n {
		c := generateClick(i)
		fmt.Fprintf(w, format, c.user, c.url, c.date, c.name)
	}
	return errors.Join(w.Flush(), file.Sync(), file.Close())
}
