package dump_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/parser/ast"
)

var (
	specialTexts = []string{
		"", "plain", "it's", "'; DROP KEYSPACE ks; --", "two\r\nlines", "\n-- end of ebb dump\n", "/* open", "$$", `"`, `\`,
		"\x00\x1b[2J'", ") USING TTL 5 /* until 1 */ AND TIMESTAMP 1", "é\u202e\ufeff", "日本語",
	}
	specialNames = []string{"v", "select", "Mixed", `a"b`, "it's", "a;b", "-- c", "x\ny", "é", "ttl", "1st", "/*"}

	// Type "a" sorts before the type that it depends on.
	innerType = types.UDTOf("ks", "z", []string{"it's", "n"}, []*types.Type{types.Text, types.Int})
	outerType = types.UDTOf("ks", "a", []string{"from", "x\ty", "l"}, []*types.Type{innerType.Freeze(), types.Text, types.ListOf(types.Int).Freeze()})

	userTypes = `CREATE TYPE ks.z ("it's" text, n int); CREATE TYPE ks.a ("from" frozen<z>, "x` + "\t" + `y" text, l frozen<list<int>>);`
)

// generator fills a store with random tables and writes. It binds values as bytes, so that
// they do not depend on the literal syntax that the dump uses.
type generator struct {
	*rand.Rand
	t  testing.TB
	db *engine.DB
	// advance moves the store's clock.
	advance func(time.Duration)
}

type column struct {
	name   string
	typ    *types.Type
	static bool
}

type table struct {
	name ast.Name
	// key starts with the partition key columns.
	key, nonKeyColumns []column
	partitionKeySize   int
	isCounter          bool
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// randomFrozenType returns a single-cell type. If ordered is set, the type is valid in a key or a set.
func (g *generator) randomFrozenType(depth int, ordered bool) *types.Type {
	if depth > 0 && g.IntN(3) == 0 {
		elem := g.randomFrozenType(depth-1, ordered)
		return pick(g, g.randomMultiCellType(depth-1, ordered).Freeze(), types.TupleOf(elem), types.TupleOf(types.Text, elem), types.VectorOf(elem, 2))
	}
	for {
		if t := pick(g, types.Text, pick(g, types.Scalars...), pick(g, types.Scalars...)); t != types.Counter && (!ordered || t != types.DurationType) {
			return t
		}
	}
}

func (g *generator) randomMultiCellType(depth int, ordered bool) *types.Type {
	key := g.randomFrozenType(depth, true)
	value := g.randomFrozenType(depth, ordered)
	return pick(g, types.ListOf(value), types.SetOf(key), types.MapOf(key, value), outerType)
}

func (g *generator) randomBytes(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = pick(g, 0, 1, 0x7f, 0x80, 0xff, byte(g.Uint32()))
	}
	return b
}

// randomValue returns a non-null value, which may be zero-length if allowEmpty is set.
func (g *generator) randomValue(t *types.Type, allowEmpty bool) []byte {
	if _, err := t.Normalize([]byte{}); allowEmpty && t.IsScalar() && err == nil && g.IntN(12) == 0 {
		return []byte{}
	}
	n := int64(g.Uint64()) >> g.IntN(64)
	switch t.Kind {
	case types.KindText, types.KindAscii:
		texts := specialTexts[1:]
		if t.Kind == types.KindAscii {
			texts = texts[:len(texts)-2]
		}
		return []byte(pick(g, texts...))
	case types.KindBlob:
		return g.randomBytes(1 + g.IntN(5))
	case types.KindBoolean:
		return types.AppendBool(nil, n&1 == 0)
	case types.KindFloat, types.KindDouble:
		return t.AppendFloat(nil, pick(g, types.Float64(g.randomBytes(t.FixedSize())), math.Inf(-1), math.NaN(), math.Copysign(0, -1)))
	case types.KindDecimal:
		return types.Varint.AppendInt(types.Int.AppendInt(nil, pick[int64](g, 0, 1, 2, -3, 40)), pick(g, 0, 10, 100, n))
	case types.KindDate:
		return g.randomBytes(4)
	case types.KindTime:
		return t.AppendInt(nil, n&math.MaxInt64%int64(24*time.Hour))
	case types.KindDuration:
		sign := pick[int32](g, 1, -1)
		return types.Duration{Months: sign * g.Int32N(30), Days: sign * g.Int32N(2), Nanoseconds: int64(sign) * (n & math.MaxInt64)}.Append(nil)
	case types.KindInet:
		return g.randomBytes(pick(g, 4, 16))
	case types.KindUUID, types.KindTimeUUID:
		id := g.randomBytes(16)
		id[6] = id[6]&0x0f | 0x10
		return id
	}
	if t.IsScalar() {
		return t.AppendInt(nil, n)
	}
	var elems [][]byte
	switch t.Kind {
	case types.KindTuple, types.KindUDT:
		for _, field := range t.Elems {
			elems = append(elems, pick(g, nil, g.randomValue(field, true), g.randomValue(field, true)))
		}
	case types.KindVector:
		elems = [][]byte{g.randomValue(t.Elems[0], false), g.randomValue(t.Elems[0], false)}
	default:
		for range g.IntN(4) {
			for _, elem := range t.Elems {
				elems = append(elems, g.randomValue(elem, true))
			}
		}
	}
	value, err := t.Build(nil, elems)
	requireNoError(g.t, err)
	return value
}

func (g *generator) exec(cql string, values ...[]byte) {
	g.t.Helper()
	result, err := g.db.Session().Wire().Run(g.t.Context(), cql, &engine.Request{Values: values})
	if err != nil {
		g.t.Fatalf("%s %x: %v", cql, values, err)
	}
	result.Close()
}

func (g *generator) createTable(name string, isCounter bool) table {
	tb := table{name: ast.Name{Keyspace: "ks", Name: name}, partitionKeySize: 1 + g.IntN(2), isCounter: isCounter}
	var definitions, key []string
	keySize := tb.partitionKeySize + g.IntN(3)
	for i, nameIndex := range g.Perm(len(specialNames))[:keySize+g.IntN(6)+1] {
		c := column{name: ast.QuoteName(specialNames[nameIndex]), typ: g.randomFrozenType(2, i < keySize)}
		if i < keySize {
			tb.key = append(tb.key, c)
			key = append(key, c.name)
			definitions = append(definitions, c.name+" "+c.typ.String())
			continue
		}
		suffix := pick(g, "", "", " DEFAULT TTL 0", " DEFAULT TTL 40")
		c.typ = pick(g, c.typ, g.randomMultiCellType(1, false))
		if isCounter {
			c.typ, suffix = types.Counter, ""
		}
		c.static = keySize > tb.partitionKeySize && g.IntN(4) == 0
		if c.static {
			suffix = " static" + suffix
		}
		tb.nonKeyColumns = append(tb.nonKeyColumns, c)
		definitions = append(definitions, c.name+" "+c.typ.String()+suffix)
	}
	key = append([]string{"(" + strings.Join(key[:tb.partitionKeySize], ", ") + ")"}, key[tb.partitionKeySize:]...)
	options := "comment = " + ast.QuoteString(pick(g, specialTexts[:4]...))
	if !isCounter {
		options += pick(g, "", " AND default_time_to_live = 60", " AND expiry_log = 1000")
	}
	g.exec(fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s)) WITH %s", tb.name, strings.Join(definitions, ", "), strings.Join(key, ", "), options))
	return tb
}

// writeRandomRow runs one random INSERT or UPDATE on the row of one of keys.
func (g *generator) writeRandomRow(tb table, keys [][][]byte) {
	key, c := pick(g, keys...), pick(g, tb.nonKeyColumns...)
	var names, where []string
	for _, k := range tb.key {
		names = append(names, k.name)
		where = append(where, k.name+" = ?")
	}
	using := fmt.Sprintf(" USING TIMESTAMP %d%s", pick(g, -5, 1, 2, 3, 4, 1<<50), pick(g, "", " AND TTL 0", " AND TTL 30", " AND TTL 100", " AND TTL 5000"))
	if !tb.isCounter && g.IntN(4) == 0 {
		values := append([][]byte{}, key...)
		for _, c := range tb.nonKeyColumns[:g.IntN(len(tb.nonKeyColumns)+1)] {
			names = append(names, c.name)
			values = append(values, g.randomValue(c.typ, true))
		}
		g.exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)%s", tb.name, strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1), using), values...)
		return
	}
	if c.static {
		key = key[:tb.partitionKeySize]
		where = where[:tb.partitionKeySize]
	}
	set, value := "%s = ?", g.randomValue(c.typ, !tb.isCounter)
	switch {
	case tb.isCounter:
		set, using = "%s = %[1]s + ?", ""
	case g.IntN(8) == 0:
		value = pick(g, nil, value)
	case c.typ.IsMultiCell() && c.typ.Kind == types.KindUDT:
		field := g.IntN(len(c.typ.Elems))
		set = "%s." + ast.QuoteName(c.typ.FieldNames[field]) + " = ?"
		value = g.randomValue(c.typ.Elems[field], true)
	case c.typ.IsMultiCell() && c.typ.Kind == types.KindList:
		set = pick(g, "%s = %[1]s + ?", "%s = ? + %[1]s")
	case c.typ.IsMultiCell():
		set = "%s = %[1]s + ?"
	}
	g.exec("UPDATE "+tb.name.String()+using+" SET "+fmt.Sprintf(set, c.name)+" WHERE "+strings.Join(where, " AND "), append([][]byte{value}, key...)...)
}

// populateKeyspace creates the keyspace ks with random tables, and returns them.
func populateKeyspace(t testing.TB, seed uint64, db *engine.DB, advance func(time.Duration)) (tables []table) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, db: db, advance: advance}
	requireNoError(t, db.RunScript(t.Context(), strings.NewReader(createKeyspace+userTypes)))
	for _, name := range []string{"t", "Table", "select", "counters"} {
		tb := g.createTable(name, name == "counters")
		keys := make([][][]byte, 6)
		for i := range keys {
			for j, k := range tb.key {
				keys[i] = append(keys[i], g.randomValue(k.typ, j > 0))
				if j < tb.partitionKeySize && i%3 > 0 {
					keys[i][j] = keys[i-1][j]
				}
			}
		}
		for i := range 60 {
			g.writeRandomRow(tb, keys)
			if i%15 == 0 {
				g.advance(3 * time.Second)
			}
		}
		if !tb.isCounter && g.IntN(2) == 0 {
			g.exec("ALTER TABLE " + tb.name.String() + " WITH max_time_to_live = 10")
		}
		tables = append(tables, tb)
	}
	return tables
}
