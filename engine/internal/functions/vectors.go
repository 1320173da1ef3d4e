package functions

import (
	"encoding/binary"
	"math"

	"github.com/ebbdb/ebb/engine/internal/plan"
	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func newSimilarityFunction(c *Call) (*Function, error) {
	if err := c.checkArgumentCount(2); err != nil {
		return nil, err
	}
	var t *types.Type
	for _, arg := range c.Args {
		if natural := arg.NaturalType(); t == nil && natural != nil && natural.Kind == types.KindVector {
			t = natural
		}
	}
	if t == nil || t.Elems[0].Kind != types.KindFloat {
		return nil, cqlerr.Invalidf("%s takes two vectors of floats, and one must be a column or have a type hint", c.Name)
	}
	name := c.Name
	return newScalar(types.Float, func(_ *plan.Env, dst []byte, args [][]byte) ([]byte, error) {
		var dot, distance, normA, normB float32
		for i := range t.Dimension {
			a := math.Float32frombits(binary.BigEndian.Uint32(args[0][4*i:]))
			b := math.Float32frombits(binary.BigEndian.Uint32(args[1][4*i:]))
			dot += a * b
			distance += (a - b) * (a - b)
			normA += a * a
			normB += b * b
		}
		switch {
		case name == "similarity_euclidean":
			return types.Float.AppendFloat(dst, float64(1/(1+distance))), nil
		case name == "similarity_dot_product":
		case normA == 0 || normB == 0:
			return nil, cqlerr.Invalidf("similarity_cosine is not defined for a vector of zeros")
		default:
			dot = float32(float64(dot) / math.Sqrt(float64(normA)*float64(normB)))
		}
		return types.Float.AppendFloat(dst, float64((1+dot)/2)), nil
	}, t, t), nil
}
