package functions

import (
	"strings"
	"sync"

	"github.com/ebbdb/ebb/engine/types"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

// The names of the functions that implement CQL syntax.
const (
	Negate     = "_negate"
	castPrefix = "cast_as_"
)

const operatorSymbols = "+-*/%"

// operatorNames is in the order of operatorSymbols, and keeps Cassandra's spelling.
var operatorNames = [...]string{"_add", "_substract", "_multiply", "_divide", "_modulo"} //nolint:misspell

// OperatorName returns the name of the function that implements one of + - * / %.
func OperatorName(op byte) string { return operatorNames[strings.IndexByte(operatorSymbols, op)] }

// Operator returns the symbol of the binary operator with the given function name, or 0.
func Operator(name string) byte {
	for i, known := range operatorNames {
		if name == known {
			return operatorSymbols[i]
		}
	}
	return 0
}

// CastName returns the name of the function that implements a CAST to the type with the given keyword.
func CastName(keyword string) string { return castPrefix + keyword }

// overloadCache maps a function name to its []*Function. It never holds an unknown name.
var overloadCache sync.Map

// getOverloads returns the signatures of a non-generic function, or nil for an unknown name.
func getOverloads(name string) []*Function {
	if list, ok := overloadCache.Load(name); ok {
		return list.([]*Function)
	}
	list := buildOverloads(name)
	for _, f := range list {
		f.Name, f.HasFixedParams = name, len(list) == 1
	}
	if list != nil {
		overloadCache.Store(name, list)
	}
	return list
}

func buildOverloads(name string) []*Function {
	switch name {
	case "now", "current_timeuuid", "currenttimeuuid":
		return newNowFunction()
	case "uuid":
		return newUUIDFunction()
	case "current_timestamp", "currenttimestamp":
		return newCurrentTimeFunction(types.Timestamp)
	case "current_date", "currentdate":
		return newCurrentTimeFunction(types.Date)
	case "current_time", "currenttime":
		return newCurrentTimeFunction(types.Time)
	case "min_timeuuid", "mintimeuuid":
		return newTimeUUIDBoundFunction(types.MinTimeUUID)
	case "max_timeuuid", "maxtimeuuid":
		return newTimeUUIDBoundFunction(types.MaxTimeUUID)
	case "to_date", "todate":
		return newTimeConversions(types.Date)
	case "to_timestamp", "totimestamp":
		return newTimeConversions(types.Timestamp)
	case "to_unix_timestamp", "tounixtimestamp":
		return newTimeConversions(types.Bigint)
	case "floor":
		return newFloorFunctions()
	case "abs":
		return newNumericOverloads(newAbsFunction)
	case "round":
		return newNumericOverloads(newRoundFunction)
	case "exp":
		return newNumericOverloads(exponential.newFunction)
	case "log":
		return newNumericOverloads(naturalLog.newFunction)
	case "log10":
		return newNumericOverloads(commonLog.newFunction)
	case Negate:
		return newNumericOverloads(newNegateFunction)
	case "sum":
		return newNumericOverloads(newSumFunction)
	case "avg":
		return newNumericOverloads(newAvgFunction)
	case "count":
		return []*Function{newCountFunction()}
	}
	if op := Operator(name); op != 0 {
		return newOperatorFunctions(op)
	}
	if to := extractScalarType(castPrefix, name, ""); to != nil && name == CastName(to.String()) { // not varchar
		return newCastFunctions(to)
	}
	for _, infix := range []string{"_as_", "as"} {
		if to := extractScalarType("blob"+infix, name, ""); to != nil && to != types.Blob {
			return newFromBlobFunction(to)
		}
		if from := extractScalarType("", name, infix+"blob"); from != nil && from != types.Blob {
			return newToBlobFunction(from)
		}
	}
	return nil
}

// findGenericFactory returns the factory that instantiates a generic function
// for a call, or nil if name is not generic.
func findGenericFactory(name string) func(*Call) (*Function, error) {
	switch name {
	case "token":
		return newTokenFunction
	case "to_json", "tojson":
		return newToJSONFunction
	case "from_json", "fromjson":
		return newFromJSONFunction
	case "min", "max":
		return newMinMaxFunction
	case "map_keys", "map_values":
		return newMapProjectionFunction
	case "collection_count":
		return newCollectionCountFunction
	case "collection_min", "collection_max", "collection_sum", "collection_avg":
		return newCollectionAggregateFunction
	case "similarity_cosine", "similarity_euclidean", "similarity_dot_product":
		return newSimilarityFunction
	case "mask_null", "mask_default", "mask_replace", "mask_inner", "mask_outer", "mask_hash":
		return rejectMaskFunction
	}
	return nil
}

func rejectMaskFunction(c *Call) (*Function, error) {
	return nil, cqlerr.Invalidf("data masking is not supported, so neither is %s: mask the value in the application", c.Name)
}

// extractScalarType returns the scalar type whose name is between prefix and suffix in name, or nil.
func extractScalarType(prefix, name, suffix string) *types.Type {
	name, hasPrefix := strings.CutPrefix(name, prefix)
	name, hasSuffix := strings.CutSuffix(name, suffix)
	if !hasPrefix || !hasSuffix {
		return nil
	}
	return types.Scalar(name)
}

var numericTypes = []*types.Type{
	types.Tinyint, types.Smallint, types.Int, types.Bigint, types.Counter,
	types.Varint, types.Float, types.Double, types.Decimal,
}

func newNumericOverloads(newOverload func(*types.Type) *Function) []*Function {
	list := make([]*Function, len(numericTypes))
	for i, t := range numericTypes {
		list[i] = newOverload(t)
	}
	return list
}
