package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestEscapesAppearAsText(t *testing.T) {
	t.Parallel()
	const attack = "a\x1b]0;title\x07\u009b2J\r\u202e<b>"
	r, sh := withoutKafka(t)
	sh.OK("push", "--topic", attack, "--service", attack, "--key", attack, "--value", attack, "--error", attack, "-H", attack+"="+attack)
	sh.OK("drop", "--topic", attack, "-y", "-m", attack)
	sh.OK("restore", "1", "-m", attack)
	sh.OK("alerts", "mute", "--topic", attack, "-m", attack)
	group := r.Get(1).Group
	for _, command := range [][]string{{"ls"}, {"show", "1"}, {"groups"}, {"groups", group}, {"jobs"}, {"jobs", "1"}, {"audit"}, {"alerts"}} {
		for shown, flags := range map[string][]string{`\x1b]`: nil, `\u001b]`: {"--json"}} {
			out := sh.OK(append(command, flags...)...)
			assert.Contains(t, out, shown, command)
			assert.False(t, strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && unicode.IsControl(c) || c == '\u202e' }), "%v: %q", command, out)
		}
	}
	sh.Fails(1, `no such group: a\x1b]`, "groups", attack)
	assert.Equal(t, attack, sh.OK("show", "1", "--value"))
	assert.Equal(t, r.Get(1), decode[api.Letter](t, sh.OK("show", "1", "--json")))
}

func TestListsFollowTheirFlags(t *testing.T) {
	t.Parallel()
	_, sh := withoutKafka(t)
	sh.Typing("\x00\xff").OK("push", "-", "--key", "")
	sh.OK("push", "--tombstone")
	sh.OK("push", "--value", "")
	assert.Equal(t, "\x00\xff", sh.OK("show", "1", "--value"))
	assert.Empty(t, sh.OK("show", "3", "--value"))
	sh.Fails(1, "null", "show", "2", "--value")

	tomorrow := time.Now().Add(48 * time.Hour).Format(time.DateOnly)
	for want, flags := range map[string][]string{"3\n2\n1\n": {"--since", "2h", "--until", tomorrow}, "": {"--until", "1d"}, "1\n": {"--key", ""}, "3\n2\n": {"-n", "2"}} {
		assert.Equal(t, want, sh.OK(append([]string{"ls", "--ids"}, flags...)...), flags)
	}
	first := decode[api.LetterPage](t, sh.OK("ls", "-n", "2", "--json"))
	assert.Equal(t, "1\n", sh.OK("ls", "--ids", "--cursor", first.Next))
	assert.EqualValues(t, 3, decode[api.Stats](t, sh.OK("stats", "--json")).Open)
	sh.Fails(2, "such as 2h", "ls", "--since", "01/02/2027")
}

func TestExitCodesTellTheKindOfFailure(t *testing.T) {
	t.Parallel()
	r := rig.Start(t, service.Config{Store: servers.Redis(t), Auth: config.Auth{Tokens: []config.Token{{Name: "reader", Token: "secret", Role: service.Viewer}}}})
	sh := rig.NewShell(t, r.URL)
	sh.Fails(4, "REDRIVE_TOKEN", "ls")
	sh.Env = append(sh.Env, "REDRIVE_TOKEN=secret\n")
	sh.OK("ls")
	sh.Fails(4, "role operator", "drop", "1")
	sh.Fails(1, "no such letter", "show", "1")
	sh.Fails(2, "redrive ls --help", "ls", "--tpoic", "orders")

	other := httptest.NewServer(http.RedirectHandler(r.URL+"/v1/stats", http.StatusFound))
	sh.Fails(1, "not as Redrive does", "drop", "1", "--server", other.URL)
	other.Close()
	sh.Fails(5, "Is Redrive running", "stats", "--server", other.URL)
}

func TestEveryCommandHasExamplesAndIsCompleted(t *testing.T) {
	t.Parallel()
	sh := rig.NewShell(t, "")
	for command := range strings.FieldsSeq("serve check ls show groups stats push replay drop restore purge jobs alerts rules audit export import") {
		assert.Contains(t, sh.OK(command, "--help"), "\n    redrive "+command)
	}
	assert.Contains(t, sh.OK("completion", "-c", "bash"), "complete ")
	for line, want := range map[string]string{"redrive gro": "groups\n", "redrive jobs pa": "pause\n", "redrive replay --dry": "--dry-run\n", "redrive ls --state dr": "dropped\n"} {
		typing := sh
		typing.Env = append(typing.Env, "COMP_LINE="+line)
		assert.Equal(t, want, typing.OK("redrive"))
	}
}
