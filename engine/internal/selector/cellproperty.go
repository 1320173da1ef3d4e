package selector

import (
	"encoding/binary"
	"slices"

	"github.com/ebbdb/ebb/engine/internal/expr"
	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/internal/rowcodec"
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
	"github.com/ebbdb/ebb/parser/ast"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// cellProperty is TTL, WRITETIME, MAXWRITETIME or EXPIRY.
type cellProperty ast.CellProperty

func (p cellProperty) resultType() *types.Type {
	switch ast.CellProperty(p) {
	case ast.TTL:
		return types.Int
	case ast.Expiry:
		return types.Timestamp
	}
	return types.Bigint
}

// getInt returns the property of a cell at the Unix second now, and false if it is null.
func (p cellProperty) getInt(cell *rowdata.Cell, now int64) (int64, bool) {
	switch ast.CellProperty(p) {
	case ast.TTL:
		return cell.ExpiresAt - now, cell.ExpiresAt != rowdata.NoExpiration
	case ast.Expiry:
		return cell.ExpiresAt * 1000, cell.ExpiresAt != rowdata.NoExpiration
	}
	return cell.Timestamp, true
}

// encodeValue returns the serialized property of cell, or nil if cell is nil or the property is null.
func (p cellProperty) encodeValue(env *plan.Env, cell *rowdata.Cell) []byte {
	if cell == nil {
		return nil
	}
	value, ok := p.getInt(cell, env.Now)
	if !ok {
		return nil
	}
	return expr.CommitScratch(env, p.resultType().AppendInt(expr.GetScratch(env), value))
}

// encodeList returns a serialized list with the property of each cell of a collection,
// or of each declared field of a user-defined type. A field that has no cell gives null.
func (p cellProperty) encodeList(env *plan.Env, t *types.Type, cells []rowdata.Cell) []byte {
	count := len(cells)
	if t.Kind == types.KindUDT {
		count = len(t.Elems)
	}
	list := binary.BigEndian.AppendUint32(expr.GetScratch(env), uint32(count))
	elementType := p.resultType()
	for i := range count {
		var value int64
		var ok bool
		if len(cells) > 0 && (t.Kind != types.KindUDT || rowcodec.DecodeFieldIndex(cells[0].Path) == i) {
			value, ok = p.getInt(&cells[0], env.Now)
			cells = cells[1:]
		}
		if ok {
			list = elementType.AppendInt(binary.BigEndian.AppendUint32(list, uint32(elementType.FixedSize())), value)
		} else {
			list = types.AppendElement(list, nil)
		}
	}
	return expr.CommitScratch(env, list)
}

// readCellInfo compiles TTL, WRITETIME, MAXWRITETIME or EXPIRY of a column, element, field or slice.
func (c *compiler) readCellInfo(e *ast.CellInfo) (expr.Selected, error) {
	p, err := c.compilePath(e.Of)
	if err != nil {
		return expr.Selected{}, err
	}
	column := p.column
	if column.IsKey() {
		return expr.Selected{}, cqlerr.Invalidf("%s cannot be used on %s, because a PRIMARY KEY column has no cell",
			e.Property, schema.Quote(column.Name))
	}
	reader := &cellPropertyReader{column: column, property: cellProperty(e.Property), valueSteps: p.steps}
	if column.Type.IsMultiCell() {
		// The steps up to and including the first element or field step select cells. Later ones apply to its value.
		lastCellStep := slices.IndexFunc(p.steps, func(s *step) bool { return s.kind != sliceStep })
		reader.selectsManyCells = lastCellStep < 0
		if reader.selectsManyCells {
			lastCellStep = len(p.steps) - 1
		}
		reader.cellSteps = p.steps[:lastCellStep+1]
		reader.valueSteps = p.steps[lastCellStep+1:]
	}
	c.recordRead(column, p.steps)
	t := reader.property.resultType()
	if reader.selectsManyCells && e.Property != ast.MaxWriteTime {
		t = types.ListOf(t).Freeze()
	}
	return expr.Selected{Term: c.newInput(reader.load), Type: t, Name: e.Property.String() + "(" + p.Name + ")"}, nil
}

// cellPropertyReader reads a property of the cells that a path selects.
type cellPropertyReader struct {
	column   *schema.Column
	property cellProperty
	// cellSteps select among the cells of a multi-cell column. If they select
	// one cell, valueSteps then select a part of its frozen value.
	cellSteps, valueSteps []*step
	// selectsManyCells is set for a whole multi-cell column or a slice of one. valueSteps is then empty.
	selectsManyCells bool
}

func (r *cellPropertyReader) load(env *plan.Env, row *rowcodec.Row) ([]byte, error) {
	if !r.column.Type.IsMultiCell() {
		return r.loadFromCell(env, row, row.Cell(r.column))
	}
	cells := row.Cells(r.column)
	for _, s := range r.cellSteps {
		var err error
		if cells, err = s.selectCells(env, r.column, cells); err != nil {
			return nil, err
		}
	}
	switch {
	case len(cells) == 0:
		return nil, nil
	case !r.selectsManyCells:
		return r.loadFromCell(env, row, &cells[0])
	case r.property != cellProperty(ast.MaxWriteTime):
		return r.property.encodeList(env, r.column.Type, cells), nil
	}
	newest := &cells[0]
	for i := range cells {
		if cells[i].Timestamp > newest.Timestamp {
			newest = &cells[i]
		}
	}
	return r.property.encodeValue(env, newest), nil
}

// loadFromCell returns the property of cell. It returns nil if cell is nil, or if r.valueSteps select nothing in its value.
func (r *cellPropertyReader) loadFromCell(env *plan.Env, row *rowcodec.Row, cell *rowdata.Cell) ([]byte, error) {
	if cell != nil && len(r.valueSteps) > 0 {
		value, err := getCellValue(row, r.column, cell)
		if err != nil {
			return nil, err
		}
		value, err = applySteps(env, value, r.valueSteps)
		if err != nil {
			return nil, err
		}
		endsWithSlice := r.valueSteps[len(r.valueSteps)-1].kind == sliceStep
		if value == nil || endsWithSlice && rowcodec.IsEmptyCollection(value) {
			return nil, nil
		}
	}
	return r.property.encodeValue(env, cell), nil
}

// readRowExpiration compiles TTL(*) or EXPIRY(*).
func (c *compiler) readRowExpiration(property ast.CellProperty) (expr.Selected, error) {
	c.ReadsAllCells = true
	s := c.newInput(func(env *plan.Env, row *rowcodec.Row) ([]byte, error) {
		latest := rowdata.Cell{ExpiresAt: row.Expiration()}
		return cellProperty(property).encodeValue(env, &latest), nil
	})
	return expr.Selected{Term: s, Type: cellProperty(property).resultType(), Name: property.String() + "(*)"}, nil
}
