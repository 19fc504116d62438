package github

import "slices"

// Variables lists what [Token] reads from the environment.
func Variables() []string { return slices.Concat(allVariables, []string{"GH_HOST", "GITHUB_API_URL"}) }
