// Package coldjson is JSON for a process that encodes a type once. encoding/json first compiles each type that
// a value could hold, which was a tenth of a hook's run; this only walks the value. It covers the kinds
// of field that events and session state have, and tests hold it to encoding/json's results.
package coldjson

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Marshal encodes value. It panics on a kind of field that it does not cover.
func Marshal[T any](value *T) []byte {
	return appendValue(make([]byte, 0, 2048), reflect.ValueOf(value))
}

func appendValue(out []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && v.IsNil():
		return append(out, "null"...)
	case kind == reflect.Pointer:
		return appendValue(out, v.Elem())
	case kind == reflect.String:
		return appendString(out, v.String())
	case kind == reflect.Bool:
		return strconv.AppendBool(out, v.Bool())
	case v.CanInt():
		return strconv.AppendInt(out, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(out, v.Uint(), 10)
	case kind == reflect.Struct:
		return appendStruct(out, v)
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		return append(out, v.Bytes()...)
	case kind == reflect.Slice:
		out = append(out, '[')
		for i := range v.Len() {
			out = append(appendValue(out, v.Index(i)), ',')
		}
		return closeWith(out, ']')
	case kind == reflect.Map:
		out = append(out, '{')
		for entries := v.MapRange(); entries.Next(); {
			out = append(appendValue(append(appendValue(out, entries.Key()), ':'), entries.Value()), ',')
		}
		return closeWith(out, '}')
	}
	panic("coldjson cannot encode " + v.Type().String())
}

func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

func appendStruct(out []byte, v reflect.Value) []byte {
	if marshaler, ok := reflect.TypeAssert[encoding.TextMarshaler](v.Addr()); ok {
		text, _ := marshaler.MarshalText() // fails only for a time after the year 9999
		return appendString(out, string(text))
	}
	out = append(out, '{')
	for i := range v.NumField() {
		field := v.Field(i)
		name, option, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
		empty := field.IsZero() || (field.Kind() == reflect.Slice || field.Kind() == reflect.Map) && field.Len() == 0
		if option == "" || !empty {
			out = append(appendValue(append(appendString(out, name), ':'), field), ',')
		}
	}
	return closeWith(out, '}')
}

func appendString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

// Unmarshal decodes into structs, pointers, slices, strings, whole numbers and booleans.
func Unmarshal[T any](data []byte, into *T) error {
	if !gjson.ValidBytes(data) {
		return errors.New("not valid JSON")
	}
	return fill(reflect.ValueOf(into).Elem(), gjson.ParseBytes(data))
}

func fill(v reflect.Value, from gjson.Result) (err error) {
	switch kind := v.Kind(); {
	case from.Type == gjson.Null:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), from)
	case kind == reflect.String && from.Type == gjson.String:
		v.SetString(from.Str)
	case kind == reflect.Bool && from.IsBool():
		v.SetBool(from.Bool())
	case v.CanInt() && from.Type == gjson.Number:
		v.SetInt(from.Int())
	case v.CanUint() && from.Type == gjson.Number:
		v.SetUint(from.Uint())
	case kind == reflect.Slice && from.IsArray():
		from.ForEach(func(_, element gjson.Result) bool {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			err = fill(v.Index(v.Len()-1), element)
			return err == nil
		})
	case kind == reflect.Struct && from.IsObject():
		for i := 0; i < v.NumField() && err == nil; i++ {
			name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
			err = fill(v.Field(i), from.Get(name))
		}
	default:
		return fmt.Errorf("a %s where a %s belongs", from.Type, v.Kind())
	}
	return err
}
