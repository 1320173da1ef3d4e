package shell

import (
	"strings"
	"testing"

	"github.com/ebbdb/ebb/internal/render"
)

func TestShowExpiryFormats(t *testing.T) {
	c := newTableConn(t)
	const script = "ALTER TABLE t ADD \"\x1b[2J\" int; INSERT INTO t (k, v) VALUES (1, 'a') USING TTL 90;"
	if result := runPipedScript(t, c, Options{}, script); result.err != nil {
		t.Fatal(result.stderr)
	}
	for format, expected := range map[render.Format]string{
		render.Table: "\n \\x1b[2J\n   next minute 0\n",
		render.CSV:   "v,0,1,0,0,0,0,0",
		render.JSON:  `"column_name": "v", "next_minute": 0, "next_hour": 1,`,
	} {
		if result := runPipedScript(t, c, Options{Format: format}, "SHOW EXPIRY t\n"); !strings.Contains(result.stdout, expected) {
			t.Errorf("format %d: got %+v, expected %q", format, result, expected)
		}
	}
}
