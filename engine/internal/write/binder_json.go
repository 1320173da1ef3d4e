package write

import (
	"github.com/ebbdb/ebb/engine/internal/schema"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// bindJSONDocument appends the updates of INSERT JSON to b.updates, and sets b.primaryKey.
func (b *binder) bindJSONDocument(s *boundStatement) error {
	decoder := &types.JSONDecoder{Limiter: s.env}
	object, err := s.parseJSONDocument(decoder)
	if err != nil {
		return err
	}
	// members is indexed by Column.Index, and has nil for a column that the object omits.
	members := make([]*types.JSON, len(s.table.Columns))
	for i, key := range object.Keys {
		column, err := s.table.Column(types.JSONName(key))
		if err != nil {
			return err
		}
		members[column.Index] = &object.Elems[i]
	}
	b.primaryKey = b.primaryKey[:0]
	for _, column := range s.table.PrimaryKey() {
		value, err := b.decodeJSONMember(decoder, column, members[column.Index])
		if err != nil {
			return err
		}
		if value == nil {
			return cqlerr.Invalidf("INSERT JSON needs the whole primary key: give %s a value", schema.Quote(column.Name))
		}
		b.primaryKey = append(b.primaryKey, value)
	}
	for _, column := range s.document.columns {
		if members[column.Index] == nil && s.document.defaultUnset {
			continue
		}
		value, err := b.decodeJSONMember(decoder, column, members[column.Index])
		if err != nil {
			return err
		}
		if err := b.assignColumn(column, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *boundStatement) parseJSONDocument(decoder *types.JSONDecoder) (object types.JSON, err error) {
	text, err := s.document.text.Eval(s.env)
	if err != nil {
		return object, err
	}
	if text != nil {
		object, err = decoder.Parse(string(text))
		if err != nil {
			return object, err
		}
	}
	if object.Kind != types.JSONObject {
		return object, cqlerr.Invalidf("INSERT JSON needs a JSON object whose keys are column names")
	}
	return object, nil
}

// decodeJSONMember returns member as a value of the column's type. It returns nil if member is nil or null.
func (b *binder) decodeJSONMember(decoder *types.JSONDecoder, column *schema.Column, member *types.JSON) ([]byte, error) {
	if member == nil {
		return nil, nil
	}
	extended, err := decoder.AppendValue(column.Type, b.arena, *member)
	if err != nil {
		return nil, cqlerr.Invalidf("invalid JSON value for %s: %w", schema.Quote(column.Name), err)
	}
	if extended == nil {
		return nil, nil
	}
	return b.arena.Adopt(extended), nil
}
