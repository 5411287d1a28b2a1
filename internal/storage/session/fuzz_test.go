package session

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
)

// The readers differ on text that no writer makes, such as a key in capitals, so they are compared on what each writer makes of it.
func FuzzTheGeneratedCodecAgreesWithTheStandardLibrary(f *testing.F) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 4 {
		f.Add(string(encode(arbitrary.Value[State](random))), uint16(0), "")
	}
	f.Fuzz(func(t *testing.T, text string, at uint16, value string) {
		var state, want State
		if decode([]byte(arbitrary.Replace(text, at, value)), &state) != nil {
			return
		}
		standard, _ := json.Marshal(&state)
		if err := json.Unmarshal(standard, &want); err != nil {
			t.Fatal(err)
		}
		for _, written := range [][]byte{standard, encode(&state)} {
			var generated, library State
			if decode(written, &generated) != nil || json.Unmarshal(written, &library) != nil || bytes.ContainsRune(written, '\n') ||
				!reflect.DeepEqual(generated, want) || !reflect.DeepEqual(library, want) {
				t.Errorf("%s\nis read as %+v\nand as %+v\nwant %+v", written, generated, library, want)
			}
		}
	})
}
