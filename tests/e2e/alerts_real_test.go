//go:build real

package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func freeAddress(t *testing.T) string {
	address, err := servers.FreeAddress()
	require.NoError(t, err)
	return address
}

// runServer starts a program, and returns a client once its address answers.
func runServer(t *testing.T, address, program string, args ...string) rig.Client {
	server := exec.CommandContext(t.Context(), program, args...)
	server.Stderr = t.Output()
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	client := rig.Client{TB: t, URL: "http://" + address}
	rig.Eventually(t, program, func() bool {
		_, err := client.Try("GET /", nil)
		return err == nil
	})
	return client
}

func TestARealAlertmanagerAndMailServerGetAlerts(t *testing.T) {
	t.Parallel()
	folder, web, smtp, mailWeb := t.TempDir(), freeAddress(t), freeAddress(t), freeAddress(t)
	settings := filepath.Join(folder, "alertmanager.yml")
	require.NoError(t, os.WriteFile(settings, []byte("route: {receiver: nobody}\nreceivers: [{name: nobody}]"), 0o600))
	alertmanager := runServer(t, web, "prometheus-alertmanager",
		"--config.file", settings, "--storage.path", folder, "--web.listen-address", web, "--cluster.listen-address=")
	mailpit := runServer(t, mailWeb, "mailpit", "--listen", mailWeb, "--smtp", smtp, "--database", filepath.Join(folder, "mail.db"),
		"--smtp-auth-accept-any", "--smtp-auth-allow-insecure", "--smtp-disable-rdns", "--disable-version-check")

	s := newShop(t).alertTo(
		config.Channel{Type: "alertmanager", URL: alertmanager.URL, Severity: "page"},
		config.Channel{Type: "email", Host: smtp, User: "u", Password: "p", From: "Redrive <redrive@example.com>", To: config.List{"on-call@example.com"}},
		config.Channel{Type: "email", Name: "encrypted", Host: smtp, TLS: "starttls", From: "redrive@example.com", To: config.List{"never@example.com"}},
	).start()
	s.fail(text("k", "card 4111"), text("k", "card 4111"))
	link := "https://redrive.test/#/letters?source=" + s.dlt

	type activeAlert struct {
		Labels, Annotations map[string]string
		GeneratorURL        string
	}
	awaitAlerts := func(count int) (alerts []activeAlert) {
		rig.Eventually(t, "Alertmanager", func() bool {
			alerts = rig.Call[[]activeAlert](alertmanager, http.StatusOK, "GET /api/v2/alerts", nil)
			return len(alerts) == count
		})
		return alerts
	}
	awaitMail := func(count int) (mail struct {
		Subject, Text string
		To            []struct{ Address string }
	},
	) {
		rig.Eventually(t, "Mailpit", func() bool {
			return rig.Call[struct{ Total int }](mailpit, http.StatusOK, "GET /api/v1/messages", nil).Total == count
		})
		require.NoError(t, json.Unmarshal([]byte(mailpit.Do("GET /api/v1/message/latest", nil).Body), &mail))
		return mail
	}

	active := awaitAlerts(1)[0]
	assert.Equal(t, []string{"redrive-open-letters", s.dlt, "page", link},
		[]string{active.Labels["alertname"], active.Labels["topic"], active.Labels["severity"], active.GeneratorURL})
	mail := awaitMail(1)
	assert.Equal(t, "[Redrive] "+active.Annotations["summary"], mail.Subject)
	assert.Equal(t, "on-call@example.com", mail.To[0].Address)
	assert.Contains(t, mail.Text, link)
	assert.NotContains(t, mail.Text, "card 4111")

	s.Act("drop", 1, nil)
	awaitAlerts(0)
	assert.Contains(t, awaitMail(2).Subject, "Resolved")
	rig.Eventually(t, "the channel that must not go unencrypted to fail", func() bool { return s.Log.Has("channel=encrypted") })
}

func TestPromtoolAcceptsOurOwnMetrics(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "v"))
	s.AwaitCount(1)
	s.AwaitSource(s.dlt, caughtUp)
	// This name is older than Redrive, and promtool keeps the suffix _count for histograms.
	var own strings.Builder
	for line := range strings.Lines(s.Do("GET /metrics", nil).Body) {
		if !strings.Contains(line, "kafka_dlq_messages_count") {
			own.WriteString(line)
		}
	}
	require.Contains(t, own.String(), "redrive_source_lag{")
	promtool := exec.Command("promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(own.String())
	output, err := promtool.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
