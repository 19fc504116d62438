package untracked

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/finecomb/finecomb/state/internal/filekind"
	"github.com/finecomb/finecomb/state/internal/textfile"
)

// secretNames are patterns for a file's name, in lower case.
var secretNames = []string{
	// Environment files.
	".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".dev.vars",
	// Keys and key stores.
	"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk",
	"*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
	// Logins that tools keep.
	".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".vault-token",
	"kubeconfig", "*.kubeconfig", "credentials", "credentials.json", "client_secret*.json", "*service?account*.json",
	// Settings that exist to hold secrets.
	".secrets", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
	"*.tfvars", "*.tfstate", "*.tfstate.backup",
}

// templateWords mark a file that shows the form of a secret, as .env.example does.
var templateWords = []string{"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}

func hasSecretName(file string) bool {
	name := strings.ToLower(path.Base(file))
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_", r) })
	isTemplate := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(templateWords, word) })
	if isTemplate || filekind.IsProgram(name) {
		return false
	}
	return slices.ContainsFunc(secretNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well formed
		return matches
	})
}

// keyHeader matches the first line of a private key: PEM, OpenSSH, PGP, SSH2, PuTTY or age.
var keyHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1)`)
})

func isPrivateKey(head []byte) bool {
	const longestHeader = 256
	return keyHeader().MatchString(textfile.Lenient(head[:min(len(head), longestHeader)]))
}
