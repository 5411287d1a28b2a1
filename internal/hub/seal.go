package hub

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nkeys"
)

// Version is the version of the messages between hosts. A field that an older receiver may ignore does not raise it.
const Version = 1

// A Seed is a private key, and a Key the public one that belongs to it. Both are in the text form of NATS nkeys.
type (
	Seed string
	Key  string
)

func newSeed() (Seed, error) {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return "", err
	}
	seed, err := pair.Seed()
	return Seed(seed), err
}

// Key is empty for a damaged seed.
func (s Seed) Key() Key {
	pair, err := nkeys.FromSeed([]byte(s))
	if err != nil {
		return ""
	}
	key, _ := pair.PublicKey() // A pair that was made from a seed has one.
	return Key(key)
}

func (s Seed) sign(text []byte) ([]byte, error) {
	pair, err := nkeys.FromSeed([]byte(s))
	if err != nil {
		return nil, err
	}
	return pair.Sign(text)
}

// Signed is true if signature, in base64 for URLs, is this key's over text.
func (k Key) Signed(text []byte, signature string) bool {
	pair, keyErr := nkeys.FromPublicKey(string(k))
	raw, err := base64.RawURLEncoding.Strict().DecodeString(signature)
	return keyErr == nil && err == nil && pair.Verify(text, raw) == nil
}

// ErrForged is a message that its supposed sender has not signed.
var ErrForged = errors.New("the message does not have its sender's signature")

const envelopeMark = "wakerelay/"

// signedText binds a payload to its subject, so that a message cannot be passed off as one of another kind or for another host.
func signedText(subject string, payload []byte) []byte {
	return slices.Concat(fmt.Appendf(nil, "%s%d %s\n", envelopeMark, Version, subject), payload)
}

// seal makes a message: a line with the version and the signature, and then content as JSON.
func seal[T any](seed Seed, subject string, content T) ([]byte, error) {
	payload, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	signature, err := seed.sign(signedText(subject, payload))
	return fmt.Appendf(nil, "%s%d %s\n%s", envelopeMark, Version, base64.RawURLEncoding.EncodeToString(signature), payload), err
}

// unseal reads a message that sender has sealed for subject.
func unseal[T any](sender Key, subject string, message []byte) (content T, err error) {
	head, payload, _ := bytes.Cut(message, []byte("\n"))
	mark, signature, _ := bytes.Cut(head, []byte(" "))
	number, marked := bytes.CutPrefix(mark, []byte(envelopeMark))
	if version, _ := strconv.Atoi(string(number)); marked && version > Version {
		return content, fmt.Errorf("the message has version %d, and this wakerelay reads up to %d: upgrade it", version, Version)
	}
	// The decoder of base64 would pass over a CR.
	if string(mark) != envelopeMark+strconv.Itoa(Version) || bytes.ContainsRune(signature, '\r') || !sender.Signed(signedText(subject, payload), string(signature)) {
		return content, ErrForged
	}
	return content, json.Unmarshal(payload, &content)
}
