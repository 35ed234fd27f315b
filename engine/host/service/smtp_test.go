package service

import (
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const multipartMail = `Subject: =?iso-8859-1?Q?Caf=E9?=
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: base64

WW91ciBjb2RlIGlzIDQ4MjE=
--inner
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<a href=3D"http://app/confirm?id=3D1&amp;token=3Dab=
cd&copy=3D2">Caf=E9</a>
--inner--
--outer
Content-Type: text/csv
Content-Disposition: attachment; filename=a.csv

left,out
--outer--
`

func TestTheMailboxTakesAnyLoginAndDecodesWhatIsSent(t *testing.T) {
	f := start(t, SMTP, Options{})
	secure, err := f.StartSMTPS(t.Context())
	require.NoError(t, err)
	send := func(login sasl.Client, text string) func(*smtp.Client, error) {
		return func(client *smtp.Client, err error) {
			require.NoError(t, err)
			if login != nil {
				require.NoError(t, client.Auth(login))
			}
			require.NoError(t, client.SendMail("app@example.com", []string{"ada@example.com", "bcc@example.com"}, strings.NewReader(text)))
			require.NoError(t, client.Quit())
		}
	}
	send(nil, "Subject: during set-up\n\nx")(smtp.Dial(f.address))
	f.checkpoint()
	send(sasl.NewPlainClient("", "u", "first"), multipartMail)(smtp.DialStartTLS(f.address, f.trust("smtp.example")))
	send(sasl.NewLoginClient("u", "second"), "Subject: Plain\n\nHello")(smtp.DialTLS(secure, f.trust("localhost")))

	to := []string{"ada@example.com", "bcc@example.com"}
	assert.Equal(t, []Message{
		{to, "Café", "Your code is 4821\n\n" + `<a href="http://app/confirm?id=1&token=abcd&copy=2">Café</a>`},
		{to, "Plain", "Hello"},
	}, f.Mail())
	assert.Equal(t, []string{"first", "second"}, f.Passwords())
	f.restore()
	assert.Empty(t, f.Mail())
}
