package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// oldest is the first git with --config-env and --diff-merges.
var oldest = []int{2, 31}

// Version returns the version of the git program. It is an error if that is
// missing or too old.
func Version(ctx context.Context) (string, error) {
	out, err := command{args: []string{"version"}}.output(ctx)
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(strings.TrimSpace(out), "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("git gave %q as its version", version)
	}
	if slices.Compare([]int{major, minor}, oldest) < 0 {
		return "", oldVersionError(version)
	}
	return version, nil
}

// An oldVersionError is the version of a git that is too old.
type oldVersionError string

func (version oldVersionError) Error() string {
	return fmt.Sprintf("git is version %s, and finecomb needs %d.%d or later", string(version), oldest[0], oldest[1])
}

// blameVersion puts git's age before a failure, if git is too old. Asking only
// after a failure costs nothing, and lets an old git do as much as it can.
func blameVersion(ctx context.Context, failure error) error {
	_, err := Version(ctx)
	if _, old := errors.AsType[oldVersionError](err); old {
		return fmt.Errorf("%w (%w)", err, failure)
	}
	return failure
}

// lacksOption reports whether git failed at an option or a value that it does not know.
func lacksOption(err error) bool {
	return exited(err, exitUsage) || said(err, "unrecognized argument") || said(err, "unknown value for")
}
