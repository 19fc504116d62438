package agent

import (
	"errors"
	"os/exec"
)

// Installed returns the first of the hosts that is on the PATH.
func Installed() (string, error) {
	for _, host := range []string{Claude, Codex} {
		if _, err := exec.LookPath(host); err == nil {
			return host, nil
		}
	}
	return "", errors.New("no agent is installed: neither claude (Claude Code) nor codex (Codex) is on the PATH. " +
		"Install one and log in, or name it with --agent and --program. " +
		"With another host, run finecomb connect, and ask its agent for the review")
}
