package types

import "errors"

// jsonNodeSize is the number of bytes charged for each parsed JSON value.
const jsonNodeSize = 128

// JSONDecoder parses JSON and converts it to CQL values. It reports the total memory of
// all its calls to Limiter, because a parsed document is far larger than its text, and so
// is a UDT value whose omitted fields become nulls.
type JSONDecoder struct {
	Limiter Limiter
	size    int
	// limitErr is the last result of Limiter, which Parse does not report as a syntax error.
	limitErr error
}

func (d *JSONDecoder) charge(size int) error {
	d.size += size
	d.limitErr = d.Limiter.CheckSize(d.size)
	return d.limitErr
}

// FromJSON appends the value of a JSON text, as Cassandra's fromJson reads it.
// It returns nil for null.
func (t *Type) FromJSON(dst []byte, text string) ([]byte, error) {
	decoder := JSONDecoder{Limiter: fixedLimiter{}}
	return decoder.AppendText(t, dst, text)
}

// FromJSONValue is [Type.FromJSON] for a value that is already parsed.
func (t *Type) FromJSONValue(dst []byte, j JSON) ([]byte, error) {
	decoder := JSONDecoder{Limiter: fixedLimiter{}}
	return decoder.AppendValue(t, dst, j)
}

// AppendText is [Type.FromJSON] under the decoder's limiter.
func (d *JSONDecoder) AppendText(t *Type, dst []byte, text string) ([]byte, error) {
	j, err := d.Parse(text)
	if err != nil {
		return nil, err
	}
	return d.AppendValue(t, dst, j)
}

// AppendValue is [Type.FromJSONValue] under the decoder's limiter.
func (d *JSONDecoder) AppendValue(t *Type, dst []byte, j JSON) ([]byte, error) {
	if j.Kind == JSONNull {
		return nil, nil
	}
	if !t.IsScalar() {
		return normalizeResult(d.appendComposite(t, dst, j))
	}
	if err := d.charge(len(j.Text)); err != nil {
		return nil, err
	}
	out, err := t.spec().fromJSON(t, dst, j)
	switch {
	case !errors.Is(err, errMismatch):
		return normalizeResult(out, err)
	case j.Kind == JSONString:
		return t.ParseText(dst, j.Text)
	}
	return nil, t.newJSONKindError(j)
}

// appendComposite also accepts a string that contains the JSON, which is how map keys are encoded.
func (d *JSONDecoder) appendComposite(t *Type, dst []byte, j JSON) (_ []byte, err error) {
	if j.Kind == JSONString {
		if j, err = d.Parse(j.Text); err != nil {
			return nil, err
		}
	}
	expected := JSONArray
	if t.Kind == KindMap || t.Kind == KindUDT {
		expected = JSONObject
	}
	switch {
	case j.Kind != expected:
		return nil, t.newJSONKindError(j)
	case t.Kind == KindUDT:
		return d.appendUDT(t, dst, j)
	case t.Kind == KindTuple && len(j.Elems) != len(t.Elems):
		return nil, t.newElementCountError(len(t.Elems), len(j.Elems))
	}
	stride := t.stride()
	elems := make([][]byte, stride*len(j.Elems))
	for i := range elems {
		child := j.Elems[i/stride]
		if t.Kind == KindMap && i%2 == 0 {
			child = JSON{Kind: JSONString, Text: j.Keys[i/2]}
		}
		if elems[i], err = d.AppendValue(t.elemType(i), nil, child); err != nil {
			return nil, err
		}
	}
	return t.BuildLimited(dst, elems, d.Limiter)
}

func (d *JSONDecoder) appendUDT(t *Type, dst []byte, j JSON) (_ []byte, err error) {
	if err := d.charge(ElementHeaderSize * len(t.Elems)); err != nil {
		return nil, err
	}
	fields := make([][]byte, len(t.Elems))
	for i, key := range j.Keys {
		field := t.FieldIndex(JSONName(key))
		if field < 0 {
			return nil, t.newUnknownFieldError(JSONName(key))
		}
		if fields[field], err = d.AppendValue(t.Elems[field], nil, j.Elems[i]); err != nil {
			return nil, t.wrapElementError(field, err)
		}
	}
	return t.Pack(dst, fields), nil
}
