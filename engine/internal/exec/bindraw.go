package exec

import "context"

// RawValues are values in wire format.
type RawValues struct {
	Values [][]byte
	// Unset and Names are nil, or as long as Values. Names says which bind marker each value is for.
	Unset []bool
	Names []string
}

// StartWithValues is [Session.StartWithArgs] for values in wire format. It copies only those that need normalizing.
func (s *Session) StartWithValues(ctx context.Context, source Source, options *Options, raw RawValues) (*Execution, error) {
	x, err := s.start(ctx, source, options)
	if err != nil {
		return nil, err
	}
	if err := x.bindRawValues(raw); err != nil {
		x.release()
		return nil, err
	}
	return x, nil
}

func (x *Execution) bindRawValues(raw RawValues) (err error) {
	markers := x.compiled.Markers
	if len(markers) == 0 && len(raw.Values) == 0 {
		return nil
	}
	defer x.recoverPanic(&err)
	var valueIndexes []int
	if len(raw.Names) > 0 {
		valueIndexes, err = matchNames(markers, raw.Names)
		if err != nil {
			return err
		}
	} else if len(raw.Values) != len(markers) {
		return newValueCountError(len(markers), len(raw.Values))
	}
	isUsed := make([]bool, len(raw.Names))
	for i := range markers {
		valueIndex := i
		if valueIndexes != nil {
			valueIndex = valueIndexes[i]
			if err := x.chargeRepeatedValue(&isUsed[valueIndex], raw.Values[valueIndex]); err != nil {
				return err
			}
		}
		if len(raw.Unset) > 0 && raw.Unset[valueIndex] {
			x.bindNextUnset()
			continue
		}
		if err := x.env.ReserveElements(markers[i].Type, raw.Values[valueIndex]); err != nil {
			return err
		}
		value, err := markers[i].Type.Normalize(raw.Values[valueIndex])
		if err != nil {
			return newMarkerError(&markers[i], i, err)
		}
		x.env.Values = append(x.env.Values, value)
	}
	return nil
}
