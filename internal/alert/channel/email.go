package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/redrive/redrive/internal/alert"
)

// Email sends one message for the notices that come together.
type Email struct {
	// Host is host:port.
	Host           string
	User, Password string
	// TLS is starttls, tls or none. Empty means tls on port 465, none on loopback, and otherwise starttls.
	TLS  string
	From string
	To   []string
}

// Check returns what is wrong with the settings. It does no I/O.
func (e Email) Check() error {
	_, clientErr := e.client()
	_, messageErr := e.message(nil)
	return errors.Join(clientErr, messageErr)
}

// Send implements alert.Channel.
func (e Email) Send(ctx context.Context, notices []alert.Notice) error {
	client, err := e.client()
	if err != nil {
		return err
	}
	msg, err := e.message(notices)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, msg)
}

func (e Email) client() (*mail.Client, error) {
	host, portText, err := net.SplitHostPort(e.Host)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return nil, errors.New("host must be host:port")
	}
	usual := "starttls"
	if address, _ := netip.ParseAddr(host); address.IsLoopback() || host == "localhost" {
		usual = "none"
	} else if port == mail.DefaultPortSSL {
		usual = "tls"
	}
	options := []mail.Option{mail.WithPort(port)}
	login := mail.SMTPAuthAutoDiscover
	switch strings.ToLower(cmp.Or(e.TLS, usual)) {
	case "starttls":
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	case "tls":
		options = append(options, mail.WithSSL())
	case "none":
		options, login = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlainNoEnc
	default:
		return nil, errors.New("tls must be starttls, tls or none")
	}
	if e.User != "" {
		options = append(options, mail.WithSMTPAuth(login), mail.WithUsername(e.User), mail.WithPassword(e.Password))
	}
	return mail.NewClient(host, options...)
}

func (e Email) message(notices []alert.Notice) (*mail.Msg, error) {
	msg := mail.NewMsg()
	if err := msg.From(e.From); err != nil {
		return nil, fmt.Errorf("from: %w", err)
	}
	if err := msg.To(e.To...); err != nil || len(e.To) == 0 {
		return nil, errors.Join(errors.New("to must list email addresses"), err)
	}
	var body strings.Builder
	for _, n := range notices {
		fmt.Fprintf(&body, "%s\n%s\n\n", headline(n), n.Link)
	}
	subject := fmt.Sprintf("%d alerts fired or cleared", len(notices))
	if len(notices) == 1 {
		subject = headline(notices[0])
	}
	msg.Subject("[Redrive] " + subject)
	msg.SetBodyString(mail.TypeTextPlain, body.String())
	return msg, nil
}
