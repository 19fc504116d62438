package check

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/config"
)

var project = map[string]string{
	"app.py":       "print(1)\n",
	"deploy.sh":    "echo deployed\n",
	"ci/run":       "#!/bin/sh\r\nif ./ci/lint.sh app.py; then . ci/lib.sh; . ./.env; fi\r\n",
	"ci/lint.sh":   "./ci/run\n",
	"ci/lib.sh":    "",
	"ci/verify.py": "import app\n",
	".env":         "KEY=1\n",
	"build/tests":  "\x7fELF\x00",
	"Makefile":     "test: verify\n\t@echo ok\nverify:\n\t@python3 ci/verify.py\ndeploy:\n\t./deploy.sh\n",
	"ci.mk":        "\ufeffall:\n\t$(MAKE) deploy\n",
	"package.json": `{"version": "1", "scripts": {"test": "npm run verify", "verify": "python ci/verify.py", "ship": "./deploy.sh"}}`,
}

func defineIn(files map[string]string, args []string) Definition {
	return define(config.Config{Checks: map[string][]string{"test": args}}, "test", func(path string) []byte {
		if text, ok := files[path]; ok {
			return []byte(text)
		}
		return nil
	})
}

func TestADefinitionHasTheScriptsThatRunAndNotTheirInput(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...":                        "",
		"shellcheck deploy.sh":                 "",
		"bash -n deploy.sh":                    "",
		"python3 -m py_compile app.py":         "",
		"./build/tests":                        "",
		"python3.12 -u ci/verify.py app.py":    "ci/verify.py",
		"env CI=1 uv run python ci/verify.py":  "ci/verify.py",
		"./ci/run":                             "ci/lib.sh ci/lint.sh ci/run",
		"bash -ec true&&python ./ci/verify.py": "ci/verify.py",
		"bash ci/lib.sh -sync":                 "ci/lib.sh",
		"bash -l ci/lib.sh":                    "ci/lib.sh",
		"bash -o pipefail -c ./deploy.sh":      "deploy.sh",
		"make test":                            "Makefile ci/verify.py",
		"make -f ci.mk all":                    "Makefile ci.mk deploy.sh",
		"npm test":                             "ci/verify.py package.json",
	} {
		d := defineIn(project, strings.Fields(command))
		delete(d, config.Path)
		if got := strings.Join(slices.Sorted(maps.Keys(d)), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestOnlyWhatRunsChangesADefinition(t *testing.T) {
	for _, c := range []struct{ command, file, from, to, want string }{
		{"npm test", "package.json", `"1"`, `"2"`, ""},
		{"npm test", "package.json", "./deploy.sh", "true", ""},
		{"npm test", "package.json", "npm run verify", "true", "ci/verify.py package.json"},
		{"./ci/run", "ci/run", "\r\n", "\n", ""},
		{"./ci/run", "ci/lib.sh", "", "exit 0", "ci/lib.sh"},
	} {
		edited := maps.Clone(project)
		edited[c.file] = strings.ReplaceAll(edited[c.file], c.from, c.to)
		args := strings.Fields(c.command)
		if got := strings.Join(defineIn(project, args).ChangedIn(defineIn(edited, args)), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
