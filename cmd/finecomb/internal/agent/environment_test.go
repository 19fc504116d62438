package agent

import (
	"slices"
	"testing"
)

func TestAgentsInheritNoForgeToken(t *testing.T) {
	tokens := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "CI_JOB_TOKEN"}
	for _, name := range append([]string{"KEPT"}, tokens...) {
		t.Setenv(name, "value")
	}
	env := Config{Program: "never-started"}.command(t.Context(), nil).Env
	for _, name := range tokens {
		if slices.Contains(env, name+"=value") {
			t.Errorf("an agent would get %s", name)
		}
	}
	if !slices.Contains(env, "KEPT=value") {
		t.Error("an agent would lose the rest of its environment")
	}
}
