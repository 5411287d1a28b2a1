package hooks

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyWaitingForInputCountsAgainstTheReadLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, client := io.Pipe()
		began, gaveUp := time.Now(), make(chan time.Duration, 1)
		reader := &patientReader{Reader: in, limit: time.AfterFunc(readLimit, func() { gaveUp <- time.Since(began); _ = client.Close() })}
		go func() {
			time.Sleep(readLimit / 4)
			_, _ = io.WriteString(client, "{")
		}()
		const parsing = 2 * readLimit
		_, _ = reader.Read(make([]byte, 8))
		time.Sleep(parsing)
		_, _ = reader.Read(make([]byte, 8))
		if after := <-gaveUp; after != parsing+readLimit {
			t.Errorf("gave up after %s", after)
		}
	})
}
