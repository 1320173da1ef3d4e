package exec

import (
	"github.com/ebbdb/ebb/engine/internal/govalue"
	"github.com/ebbdb/ebb/parser/ast"
)

// assignWhereUnits sets the units of the bind markers that a WHERE compares with TTL() or EXPIRY().
func (c *Compiled) assignWhereUnits(tree ast.Statement) {
	var relations []ast.Relation
	switch tree := tree.(type) {
	case *ast.Select:
		relations = tree.Where
	case *ast.Touch:
		relations = tree.Where
	}
	for _, relation := range relations {
		marker, isMarker := relation.Value.(*ast.Marker)
		switch {
		case !isMarker || relation.Kind != ast.ExpiryRelation:
		case relation.Property == ast.TTL:
			c.units[marker.Index] = govalue.TTL
		default:
			c.units[marker.Index] = govalue.ExpirationTime
		}
	}
}
