package coldjson_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/coldjson"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// randomise reaches every field, so that one of a kind that coldjson lacks fails here and not in a hook.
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

func decoded[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func TestMarshalAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var event spool.Event
		randomise(reflect.ValueOf(&event).Elem(), random)
		want, _ := json.Marshal(&event)
		if got := coldjson.Marshal(&event); !reflect.DeepEqual(decoded[any](t, got), decoded[any](t, want)) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

type state struct {
	Pane      *pane.Ref       `json:"pane,omitempty"`
	Process   proc.ID         `json:"process,omitzero"`
	Questions []wake.Question `json:"questions"`
}

func TestUnmarshalAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var value, got state
		randomise(reflect.ValueOf(&value).Elem(), random)
		data, _ := json.Marshal(value)
		if err := coldjson.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, decoded[state](t, data)) {
			t.Fatalf("%s gave %+v, %v", data, got, err)
		}
	}
	for _, bad := range []string{`{"pane":`, `[]`, `{"pane":{"id":3}}`, `{"questions":[{"multi_select":"yes"}]}`} {
		if coldjson.Unmarshal([]byte(bad), new(state)) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
