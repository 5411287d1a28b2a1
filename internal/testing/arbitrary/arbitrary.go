// Package arbitrary makes values with every field filled at random, for tests of encodings.
package arbitrary

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/wakerelay/wakerelay/registry"
)

// Value reaches every field of T, so a test covers a new field without being told of it.
func Value[T any](random *rand.Rand) *T {
	value := new(T)
	randomise(reflect.ValueOf(value).Elem(), random)
	return value
}

func randomise(v reflect.Value, random *rand.Rand) {
	texts := []string{"plain", "", "\"quoted\" \\ <&>", "\x00\x1b\n\t\x7f", "한글 🎉\u2028", "cut \xe2\x82"}
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
		*value = time.UnixMilli(random.Int64N(1 << 42)).UTC()
		return
	case *registry.Duration:
		value.Duration = time.Duration(random.Int64N(1 << 40))
		return
	case *json.RawMessage:
		*value = json.RawMessage(`{"a":[1,"b"]}`)
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			randomise(v.Field(i), random)
		}
	case random.IntN(4) == 0:
	case kind == reflect.String:
		v.SetString(texts[random.IntN(len(texts))])
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(random.Int64() - random.Int64())
	case v.CanUint():
		v.SetUint(random.Uint64())
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		randomise(v.Elem(), random)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1+random.IntN(2), 2))
		for i := range v.Len() {
			randomise(v.Index(i), random)
		}
	default:
		v.Set(reflect.ValueOf(map[string]string{texts[2]: texts[3], "b": ""}))
	}
}
