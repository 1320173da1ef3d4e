package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ebbdb/ebb/"

// packageOrder lists every package, in the order of architecture.md. A package may import only earlier ones.
var packageOrder = slices.Concat(
	joinPaths("storage", "rowdata"),
	joinPaths("storage/internal", "syncutil hotkeys keys record guardfs kv clock erasure locks derived tombstones expiryindex expirylog index table reader commit gc verify"),
	[]string{"storage"},
	joinPaths("internal", "cqlerr cqltext spelling textfile csv logcursor progress"),
	[]string{"parser/internal/cql", "parser/ast", "parser", "engine/internal/govalue", "engine/types"},
	joinPaths("internal", "protocol dumpfile cqlscript"),
	joinPaths("engine/internal", "model schema plan rowcodec ddl system catalog functions expr where selector read write describe dump command rowscan exec"),
	[]string{"engine", "engine/sqldriver"},
	joinPaths("server/internal", "recovery budget bufferpool transport frame prepared response"),
	[]string{"server", "server/ebbtest"},
	joinPaths("internal", "conn remote render"),
	joinPaths("shell/internal", "lexer terminal csvcopy complete"),
	[]string{"shell", "cmd/ebb"},
)

// allowedImporters gives, for the prefix of an import path, the prefixes of the only files that may import it.
var allowedImporters = map[string][]string{
	"github.com/antlr4-go/":                    {"parser/"},
	"github.com/cockroachdb/pebble":            {"storage/internal/kv/", "storage/internal/guardfs/"},
	"github.com/chzyer/readline":               {"shell/internal/terminal/editor.go"},
	"github.com/apache/cassandra-gocql-driver": {"internal/remote/"},
	"github.com/spf13/":                        {"cmd/"},
	module + "storage":                         {"storage/", "engine/"},
	module + "server":                          {"server/", "cmd/"},
	module + "internal/remote":                 {"cmd/"},
}

func joinPaths(directory, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, path.Join(directory, name))
	}
	return paths
}

func TestImportsFollowPackageOrder(t *testing.T) {
	visited := map[string]bool{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (file == "bench" || file == ".git") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		tree, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		visited[path.Dir(file)] = true
		for _, spec := range tree.Imports {
			checkImport(t, file, strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range packageOrder {
		if !visited[name] {
			t.Errorf("packageOrder lists %s, which does not exist", name)
		}
		delete(visited, name)
	}
	for name := range visited {
		t.Errorf("packageOrder lacks %s", name)
	}
}

func checkImport(t *testing.T, file, imported string) {
	t.Helper()
	name, isInModule := strings.CutPrefix(imported, module)
	if isInModule && slices.Index(packageOrder, name) >= slices.Index(packageOrder, path.Dir(file)) {
		t.Errorf("%s imports %s, which is not earlier in packageOrder", file, name)
	}
	for prefix, importers := range allowedImporters {
		isAllowed := slices.ContainsFunc(importers, func(importer string) bool { return strings.HasPrefix(file, importer) })
		if strings.HasPrefix(imported, prefix) && !isAllowed {
			t.Errorf("%s imports %s, which only %v may", file, imported, importers)
		}
	}
}
