package state_test

import (
	"testing"

	"github.com/finecomb/finecomb/state/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// skipIfShort leaves a long trial to the whole suite.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("a long trial")
	}
}
