package spool

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
)

func TestTheGeneratedEncoderAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		event := arbitrary.Value[Event](random)
		standard, _ := json.Marshal(event)
		generated := encode(event)
		var got, want Event
		if err := errors.Join(json.Unmarshal(generated, &got), json.Unmarshal(standard, &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("run `make generate` if a field has changed (%v)\n got %s\nwant %s", err, generated, standard)
		}
	}
}
