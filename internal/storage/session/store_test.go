package session

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/arbitrary"
)

func TestTheGeneratedCodecAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		state := arbitrary.Value[State](random)
		standard, _ := json.Marshal(state)
		var want, written, read State
		err := errors.Join(json.Unmarshal(standard, &want), json.Unmarshal(encode(state), &written), decode(standard, &read))
		if err != nil || !reflect.DeepEqual(written, want) || !reflect.DeepEqual(read, want) {
			t.Fatalf("run `make generate` if a field has changed (%v)\n%s\nwas written as %s\nand read as %+v", err, standard, encode(state), read)
		}
	}
	for _, bad := range []string{`{"pane":`, `[]`, `{"pane":{"id":3}}`, `{"turn":{"queued":"yes"}}`, `{"format":1} more`} {
		if decode([]byte(bad), new(State)) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
