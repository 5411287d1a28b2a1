package agents

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// handleFor is a plain word for any shell: the start of the agent_id, and digits that come from the seed.
func handleFor(agentID, seed string, digits int) string {
	const longest = 12
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(agentID), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	sum := sha256.Sum256([]byte(seed))
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), longest)], "-"), "agent") + "-" + hex.EncodeToString(sum[:])[:digits]
}

const (
	adjectives = "amber bold brave brisk calm clever coral crisp deft eager fair fleet fond gentle glad golden " +
		"hardy jolly keen kind lively lucky mellow merry mild nimble noble plucky proud quick quiet rapid " +
		"rosy sharp silver sleek snug spry steady sunny swift tidy vivid warm wise witty young zesty"
	animals = "badger beaver bison crane deer dove eagle egret falcon ferret finch fox gecko hare hawk heron " +
		"ibis koala lark lemur llama lynx marten moose newt orca otter owl panda pike puffin quail " +
		"raven robin seal shrew stoat stork swan tapir tern tiger toad trout vole walrus wren yak"
)

// labelFor is a name that people can remember, such as "bold-otter".
func labelFor(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	first, second := strings.Fields(adjectives), strings.Fields(animals)
	return first[int(sum[30])%len(first)] + "-" + second[int(sum[31])%len(second)]
}
