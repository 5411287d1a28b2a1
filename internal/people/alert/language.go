package alert

import (
	"maps"
	"slices"

	"github.com/wakerelay/wakerelay/registry"
)

// HasWording is true for a language, such as "ko" or "zh-Hans", that is built in or has [templates].
func HasWording(config *registry.Config, language string) bool {
	return len((&Renderer{config: config}).layers(baseLanguage(language))) > 0
}

// BuiltInLanguages lists the languages that need no [templates].
func BuiltInLanguages() []string { return slices.Sorted(maps.Keys(builtIn())) }
