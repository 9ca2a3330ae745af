package transfer

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzLines(f *testing.F) {
	f.Add([]byte(`{"redrive":1,"id":1,"createdAt":"2027-01-02T07:00:00Z","state":"open","source":{"topic":"a","partition":1,"offset":0},"origin":{"partition":-1,"offset":-1},` +
		`"failedAt":"2027-01-02T07:00:00Z","group":"9c7db221d467c606","fingerprintVersion":1,"mark":"fdb146edd755cd02","replayNumber":2,` +
		`"events":[{"event":"replayed","at":"2027-01-02T07:00:00Z","replayNumber":1,"to":{"topic":"b","partition":0,"offset":1}}],` +
		`"identity":"0fbe366501df7f0654e4d5dfc37f970e","key":null,"value":{"base64":"/w=="},"headers":[{"name":"a","value":{"text":""}}],"failures":[{}]}`))
	f.Add([]byte(`{"redrive":1,"begin":{"store":"a","positions":{"b":{"offset":1}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		l, err := decodeLine(text)
		if err != nil || l.Letter == nil {
			return
		}
		require.NotEmpty(t, l.Identities())
		encoded, err := l.encode()
		require.NoError(t, err)
		again, err := decodeLine(encoded)
		require.NoError(t, err)
		require.Equal(t, l.Identities(), again.Identities())
	})
}
