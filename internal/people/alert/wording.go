package alert

import (
	"cmp"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const english = "en"

//go:embed languages/*.toml
var languageFiles embed.FS

// builtIn holds the templates by language, then by key.
var builtIn = sync.OnceValue(func() map[string]map[string]string {
	languages := map[string]map[string]string{}
	entries, _ := languageFiles.ReadDir("languages")
	for _, entry := range entries {
		data, _ := languageFiles.ReadFile("languages/" + entry.Name())
		var templates map[string]string
		if err := toml.Unmarshal(data, &templates); err != nil {
			panic(err)
		}
		languages[strings.TrimSuffix(entry.Name(), ".toml")] = templates
	}
	return languages
})

// wording is a Renderer that speaks one language.
type wording struct {
	*Renderer
	language string
}

func (r *Renderer) wording(origin spool.Origin) wording {
	env := origin.Env
	language := baseLanguage(cmp.Or(origin.Settings.Language, r.config.Language, env["LC_ALL"], env["LC_MESSAGES"], env["LANG"]))
	if len(r.layers(language)) == 0 {
		r.logOnce("alerts have no wording in language %q, so they are in English", language)
		language = english
	}
	return wording{r, language}
}

// baseLanguage turns "ko_KR.UTF-8" or "zh-Hans" into "ko" or "zh".
func baseLanguage(locale string) string {
	language := strings.ToLower(strings.TrimSpace(locale))
	if end := strings.IndexAny(language, "_-.@"); end >= 0 {
		language = language[:end]
	}
	if language == "" || language == "c" || language == "posix" {
		return english
	}
	return language
}

// layers are a language's templates, the user's before ours.
func (r *Renderer) layers(language string) []map[string]string {
	var layers []map[string]string
	for name, templates := range r.config.Templates {
		if baseLanguage(name) == language {
			layers = append(layers, templates)
		}
	}
	if templates, ok := builtIn()[language]; ok {
		layers = append(layers, templates)
	}
	return layers
}

// template finds the first of keys, which go from the particular to the general.
func (words wording) template(keys ...string) string {
	for _, layer := range words.layers(words.language) {
		for _, key := range keys {
			if text := plain.Line(layer[key]); text != "" {
				return text
			}
		}
	}
	if words.language == english {
		return ""
	}
	words.logOnce("language %q has no template %q, so that is in English", words.language, keys[len(keys)-1])
	return wording{words.Renderer, english}.template(keys...)
}

// say fills a template from pairs of placeholder and value.
func (words wording) say(key string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(words.template(key))
}

// count words a number of things, and is empty for none.
func (words wording) count(key string, count int) string {
	keys := []string{key}
	switch {
	case count <= 0:
		return ""
	case count == 1:
		keys = []string{key + "_one", key}
	}
	return strings.ReplaceAll(words.template(keys...), "{count}", strconv.Itoa(count))
}

func (r *Renderer) logOnce(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if _, seen := r.logged.LoadOrStore(line, true); !seen {
		r.log.Printf("%s", line)
	}
}
