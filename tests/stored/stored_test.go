// Package stored_test opens the stores that earlier versions wrote. A folder of testdata is never changed once it is released.
package stored_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

func currentFolder() string { return fmt.Sprint("testdata/format-", store.FormatVersion) }

// configOf sends every replay to a callback.
func configOf(store string, callback *rig.Receiver) service.Config {
	return service.Config{
		Store:     store,
		Endpoints: service.Endpoints{HTTP: []service.HTTPEndpoint{{Name: "hook", URL: callback.URL}}},
		Routes:    []service.Route{{To: service.Destination{Endpoint: "hook"}}},
	}
}

// answerTo returns the JSON values of an answer: one, or those of an export's lines.
func answerTo(c rig.Client, path string) (values []any) {
	decoder := json.NewDecoder(strings.NewReader(c.Do("GET "+path, nil).Body))
	for decoder.UseNumber(); decoder.More(); {
		var value any
		require.NoError(c.TB, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

// assertHolds lets a later version say more, and nothing else.
func assertHolds(t *testing.T, place string, want, got any) {
	wantObject, isObject := want.(object)
	gotObject, _ := got.(object)
	wantList, isList := want.([]any)
	gotList, _ := got.([]any)
	switch {
	case isObject:
		for name, value := range wantObject {
			assertHolds(t, place+"."+name, value, gotObject[name])
		}
	case isList && assert.Len(t, gotList, len(wantList), place):
		for i, value := range wantList {
			assertHolds(t, fmt.Sprintf("%s[%d]", place, i), value, gotList[i])
		}
	case !isList:
		assert.Equal(t, want, got, place)
	}
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	folders, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.Contains(t, folders, filepath.FromSlash(currentFolder()), "go test ./tests/stored -run Write -write")
	for _, folder := range folders {
		for _, kind := range kinds {
			t.Run(filepath.Base(folder)+"/"+kind.name, func(t *testing.T) {
				t.Parallel()
				location, callback := kind.load(t, unpack(t, filepath.Join(folder, kind.name+".gz"))), rig.NewReceiver(t)
				r := rig.Start(t, configOf(location, callback))

				var answers map[string]any
				file, err := os.Open(filepath.Join(folder, kind.name+".json"))
				require.NoError(t, err)
				defer file.Close()
				decoder := json.NewDecoder(file)
				decoder.UseNumber()
				require.NoError(t, decoder.Decode(&answers))
				require.NotEmpty(t, answers)
				for _, path := range slices.Sorted(maps.Keys(answers)) {
					assertHolds(t, path, answers[path], answerTo(r.Client, path))
				}

				before := r.Stats().ByState
				pushKeyed(r.Client, keptKey)
				r.With("Idempotency-Key", purgedKey).Refused(http.StatusGone, "purged", "POST /v1/letters", keyedLetter(purgedKey))
				assert.Equal(t, before, r.Stats().ByState)
				r.Command("resume", pausedJob)
				assert.Equal(t, "done: 2 done, 0 failed, 0 skipped, 0 pending", rig.Counts(r.AwaitRest(pausedJob)))
				assert.Len(t, callback.Requests(), 1)
				assert.Contains(t, rig.NewShell(t, "").OK("check", "--deep", "--store", location), "agree with all")
			})
		}
	}
}
