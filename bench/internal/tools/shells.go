package tools

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ebbdb/ebb/bench/internal/measure"
	"github.com/ebbdb/ebb/bench/internal/stores"
)

// shell is a command-line tool and its store.
type shell interface {
	name() string
	// resetTable recreates the clicks table, empty.
	resetTable() error
	// insertFormat returns the format string of an INSERT in the input file of runScript.
	insertFormat() string
	runScript(path string) error
	importCSV(path string) error
	runQuery(statement string) (string, error)
	// formatUUID returns text as a UUID literal.
	formatUUID(text string) string
	// compactAndMeasure compacts the table and returns its size in bytes, or 0 if the shell cannot compact.
	compactAndMeasure() (int64, error)
}

// program is an executable and its leading arguments.
type program struct {
	ctx  context.Context
	argv []string
}

func (p program) captureOutput(args ...string) (string, error) {
	out, err := measure.NewCommand(p.ctx, p.argv[0], slices.Concat(p.argv[1:], args)...).Output()
	if err != nil {
		err = fmt.Errorf("%s %q: %w", p.argv[0], args, err)
	}
	return string(out), err
}

func (p program) run(args ...string) error {
	_, err := p.captureOutput(args...)
	return err
}

// cqlShell implements the methods that are the same for ebb and cqlsh.
type cqlShell struct {
	program
	keyspace string
}

func (s cqlShell) createSchema() error {
	return s.run("-e", stores.CreateKeyspaceCQL(s.keyspace)+
		` CREATE TABLE `+s.keyspace+`.clicks (userid uuid, url text, date timestamp, name text, PRIMARY KEY (userid, url));`)
}

func formatCopyFrom(path string) string {
	return `COPY clicks (userid, url, date, name) FROM ` + quoteString(path) + `;`
}

func quoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (s cqlShell) insertFormat() string          { return cqlInsertFormat }
func (s cqlShell) formatUUID(text string) string { return text }
func (s cqlShell) runScript(path string) error   { return s.run("-k", s.keyspace, "-f", path) }
func (s cqlShell) importCSV(path string) error {
	return s.run("-k", s.keyspace, "-e", formatCopyFrom(path))
}
func (s cqlShell) runQuery(cql string) (string, error) {
	return s.captureOutput("-k", s.keyspace, "-e", cql)
}

type ebbShell struct {
	cqlShell
	dir string
}

func newEbbShell(ctx context.Context, binary, dir string) ebbShell {
	return ebbShell{cqlShell{program{ctx, []string{binary, "--data", dir}}, "bench"}, dir}
}

func (s ebbShell) name() string      { return stores.Ebb }
func (s ebbShell) resetTable() error { return errors.Join(os.RemoveAll(s.dir), s.createSchema()) }

func (s ebbShell) compactAndMeasure() (int64, error) {
	if err := s.run("-e", "COMPACT;"); err != nil {
		return 0, err
	}
	return measure.ReadDiskUsage(s.dir)
}

type cassandraShell struct {
	cqlShell
	nodetool program
}

func newCassandraShell(ctx context.Context, addr, cqlsh, nodetool string) cassandraShell {
	argv := append(strings.Fields(cqlsh), "--request-timeout=120")
	if host, port, err := net.SplitHostPort(addr); err == nil {
		argv = append(argv, host, port)
	} else {
		argv = append(argv, addr)
	}
	return cassandraShell{cqlShell{program{ctx, argv}, stores.NewKeyspaceName()}, program{ctx, strings.Fields(nodetool)}}
}

func (s cassandraShell) name() string      { return "cassandra" }
func (s cassandraShell) resetTable() error { return errors.Join(s.dropKeyspace(), s.createSchema()) }

func (s cassandraShell) dropKeyspace() error {
	return program{context.WithoutCancel(s.ctx), s.argv}.run("-e", `DROP KEYSPACE IF EXISTS `+s.keyspace)
}

var liveSpacePattern = regexp.MustCompile(`Space used \(live\): (\d+)`)

func (s cassandraShell) compactAndMeasure() (int64, error) {
	if len(s.nodetool.argv) == 0 {
		return 0, nil
	}
	if err := errors.Join(s.nodetool.run("flush", s.keyspace), s.nodetool.run("compact", s.keyspace)); err != nil {
		return 0, err
	}
	stats, err := s.nodetool.captureOutput("tablestats", s.keyspace+".clicks")
	if err != nil {
		return 0, err
	}
	match := liveSpacePattern.FindStringSubmatch(stats)
	if match == nil {
		return 0, fmt.Errorf("output of nodetool tablestats %s.clicks does not match %s", s.keyspace, liveSpacePattern)
	}
	return strconv.ParseInt(match[1], 10, 64)
}

// sqliteShell uses the default rollback journal, which syncs, and which writes a new table's
// pages once. A WAL would write them twice.
type sqliteShell struct {
	program
	dir string
}

func newSQLiteShell(ctx context.Context, binary, dir string) sqliteShell {
	return sqliteShell{program{ctx, []string{binary, "-bail", filepath.Join(dir, "bench.db"), "PRAGMA cache_size = -262144"}}, dir}
}

func (s sqliteShell) name() string         { return stores.SQLite }
func (s sqliteShell) insertFormat() string { return sqlInsertFormat }

func (s sqliteShell) resetTable() error {
	return errors.Join(os.RemoveAll(s.dir), os.Mkdir(s.dir, 0o700),
		s.run(`CREATE TABLE clicks (userid TEXT, url TEXT, date TEXT, name TEXT, PRIMARY KEY (userid, url)) WITHOUT ROWID`))
}

func (s sqliteShell) runScript(path string) error {
	return s.run("BEGIN", fmt.Sprintf(".read %q", path), "COMMIT")
}

func (s sqliteShell) importCSV(path string) error {
	return s.run(fmt.Sprintf(".import --csv %q clicks", path))
}

func (s sqliteShell) runQuery(sql string) (string, error) { return s.captureOutput(sql) }
func (s sqliteShell) formatUUID(text string) string       { return "'" + text + "'" }

func (s sqliteShell) compactAndMeasure() (int64, error) {
	if err := s.run("VACUUM"); err != nil {
		return 0, err
	}
	return measure.ReadDiskUsage(s.dir)
}
