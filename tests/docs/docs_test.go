// Package docs_test holds the manual to the product.
package docs_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const root = "../.."

func read(t *testing.T, patterns ...string) map[string]string {
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			files[path] = string(text)
		}
	}
	return files
}

func pages(t *testing.T) map[string]string { return read(t, "*.md", "docs/*.md", "docs/*/*.md") }

func joined(files map[string]string) string {
	var all strings.Builder
	for _, text := range files {
		all.WriteString(text)
	}
	return all.String()
}

// matches returns the first group of each.
func matches(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func blocks(language, page string) []string { return matches("(?s)```"+language+"\n(.*?)```", page) }

func assertMentions(t *testing.T, manual, pattern, what string) {
	t.Helper()
	assert.True(t, regexp.MustCompile(pattern).MatchString(manual), "%s is not documented", what) //nolint:testifylint // It would print the manual.
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for path, text := range all {
		for _, link := range matches(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(target)
			require.NoError(t, err, path)
			anchors := []string{""}
			for _, heading := range matches(`(?m)^#+ (.*)$`, all[target]) {
				anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s: %s", path, link)
		}
	}
}

func TestEveryConfigKeyIsDocumented(t *testing.T) {
	manual := joined(pages(t))
	var walk func(path string, kind reflect.Type)
	walk = func(path string, kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(path, kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				if tag, isKey := field.Tag.Lookup("yaml"); isKey && tag != "-" {
					if key, _, _ := strings.Cut(tag, ","); key != "" {
						assertMentions(t, manual, "[`.]"+key+"[`.]|\\b"+key+":", path+"."+key)
					}
					walk(path+"."+tag, field.Type)
				}
			}
		default:
		}
	}
	walk("", reflect.TypeFor[service.Config]())
}

func TestEveryConfigInTheManualIsRead(t *testing.T) {
	for path, text := range pages(t) {
		for _, block := range blocks("yaml", text) {
			for _, variable := range matches(`\$\{(\w+)\}`, block) {
				t.Setenv(variable, "https://example.com")
			}
			file := filepath.Join(t.TempDir(), "redrive.yaml")
			require.NoError(t, os.WriteFile(file, []byte(block), 0o600))
			_, err := service.ReadConfig(file)
			assert.NoError(t, err, path)
		}
	}
}

func TestEveryCommandAndEachFlagOfTheServersIsDocumented(t *testing.T) {
	manual, sh := joined(pages(t)), rig.NewShell(t, "")
	commands := matches(`(?m)^  ([a-z]+) {2,}[A-Z]`, sh.OK("--help"))
	require.Greater(t, len(commands), 15)
	for _, command := range commands {
		assertMentions(t, joined(read(t, "docs/cli.md")), "`"+command+"[ `]", command)
	}
	for _, command := range []string{"serve", "relay", "check"} {
		for _, flag := range matches(`(?m)^ +(?:-\w, )?(--[a-z-]+)`, sh.OK(command, "--help")) {
			assertMentions(t, manual, flag+`\b`, command+" "+flag)
		}
	}
}

func TestEveryMetricIsDocumentedAndTheExamplesUseNoOther(t *testing.T) {
	const names = `\b((?:redrive|kafka_dlq|melp)_[a-z_]+)`
	manual, exposed := joined(pages(t)), matches(`"`+names[2:]+`"`, joined(read(t, "internal/api/metrics.go", "internal/relay/metrics.go")))
	require.Contains(t, exposed, "redrive_letters")
	for _, name := range exposed {
		assertMentions(t, manual, "`"+name+"[`{]", name)
	}
	assert.Subset(t, exposed, matches(names, joined(read(t, "infra/monitoring/*"))))
}
