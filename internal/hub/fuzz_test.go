package hub

import (
	"bytes"
	"encoding/base64"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/nats-io/nkeys"

	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// The fixture's key is the same in each of the fuzzer's processes, so an input that fails does so again.
func fixtureSeed(f *testing.F) Seed {
	m, err := ReadMembership(paths.Dirs{State: "testdata/v1"})
	if err != nil {
		f.Fatal(err)
	}
	return m.Seed
}

func FuzzOnlyTheMessageThatWasSealedOpens(f *testing.F) {
	seed, sent, own := fixtureSeed(f), order{ID: "a", Lease: "b"}, commandTo("farm", "desk")
	sealed, err := seal(seed, own, sent)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(own, sealed)
	f.Add(commandTo("barn", "desk"), sealed)
	for _, change := range [][2]string{{"/1 ", "/0 "}, {"/1 ", "/x "}, {"/1 ", "/01 "}, {"\n", "\r\n"}, {`"b"`, `"c"`}} {
		f.Add(own, bytes.Replace(sealed, []byte(change[0]), []byte(change[1]), 1))
	}
	key := seed.Key()
	f.Fuzz(func(t *testing.T, subject string, message []byte) {
		got, err := unseal[order](key, subject, message)
		if genuine := subject == own && bytes.Equal(message, sealed); genuine != (err == nil) || genuine && got != sent || !genuine && got != (order{}) {
			t.Errorf("%q on %q gives %+v, %v", message, subject, got, err)
		}
	})
}

// Each byte of arrivals is one part of one of two pieces of news. A hub can repeat, drop and reorder parts, but not change them.
func FuzzNewsIsWholeInWhateverOrderItsPartsCome(f *testing.F) {
	f.Add([]byte("first news"), []byte("the second"), []byte{0, 2, 4, 1, 3, 5})
	f.Add([]byte("first news"), []byte("the second"), []byte{0, 3, 2, 2, 0, 4, 2, 4, 5})
	f.Fuzz(func(t *testing.T, first, second, arrivals []byte) {
		const size = 4
		var whole News
		for _, arrival := range arrivals {
			which := int64(arrival % 2)
			body := [][]byte{first, second}[which]
			offset := int(arrival/2) % (max(len(body)-1, 0)/size + 1) * size
			if whole.add(part{News{which, which + 1, body[offset:min(offset+size, len(body))]}, offset, len(body)}) {
				if !bytes.Equal(whole.Body, body) || whole.After != which {
					t.Fatalf("%q arrived as %+v", body, whole)
				}
				whole = News{}
			}
		}
	})
}

func FuzzATokenIsUsableOrRefusedWithoutItsKey(f *testing.F) {
	text, err := os.ReadFile("testdata/v1/token.txt")
	if err != nil {
		f.Fatal(err)
	}
	content, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(string(text), tokenMark))
	issued, _ := parseToken(string(text))
	for _, change := range [][2]string{{}, {`"farm"`, `"FARM"`}, {`"hub":"UA`, `"hub":"UB`}, {`"format":1`, `"format":2`}} {
		f.Add(strings.Replace(string(content), change[0], change[1], 1), "\n")
	}
	f.Fuzz(func(t *testing.T, content, tail string) {
		got, err := parseToken(tokenMark + base64.RawURLEncoding.EncodeToString([]byte(content)) + tail)
		if err != nil {
			if strings.Contains(err.Error(), string(issued.Invite)) {
				t.Error(err)
			}
			return
		}
		// With a damaged key of the hub, a host would use up the invite and then refuse the hub's ruling.
		name, _ := CheckName(got.Name)
		if again, err := parseToken(got.encode()); err != nil || !reflect.DeepEqual(again, got) || name != got.Name || !nkeys.IsValidPublicUserKey(string(got.Hub)) {
			t.Errorf("%+v was accepted, and reads again as %+v: %v", got, again, err)
		}
	})
}
