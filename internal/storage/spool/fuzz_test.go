package spool

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
)

func FuzzTheGeneratedEncoderAgreesWithTheStandardLibrary(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 4 {
		f.Add(string(encode(arbitrary.Value[Event](random))), uint16(0), "")
	}
	f.Fuzz(func(t *testing.T, text string, at uint16, value string) {
		var event, got, want Event
		var line bytes.Buffer // The hook keeps no white space in a tool's input.
		if json.Compact(&line, []byte(arbitrary.Replace(text, at, value))) != nil || json.Unmarshal(line.Bytes(), &event) != nil {
			return
		}
		var standard bytes.Buffer
		encoder := json.NewEncoder(&standard)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(&event) != nil || json.Unmarshal(standard.Bytes(), &want) != nil {
			return
		}
		generated := encode(&event)
		if err := json.Unmarshal(generated, &got); err != nil || !reflect.DeepEqual(got, want) || bytes.ContainsRune(generated, '\n') {
			t.Errorf("%v\n got %s\nwant %s", err, generated, &standard)
		}
	})
}
