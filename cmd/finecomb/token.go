package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/finecomb/finecomb/server"
	"github.com/finecomb/finecomb/state/op"
	"github.com/finecomb/finecomb/tools"
)

const tokenVariable = "FINECOMB_TOKEN"

func tokenCommand() *cobra.Command {
	var roles []string
	for _, role := range tools.Roles() {
		roles = append(roles, string(role))
	}
	return &cobra.Command{
		Use:   "token [ROLE]",
		Short: "Print a token for serve --http",
		Long: `Print a token that opens only /mcp/ROLE and /sse/ROLE or, without a role, the
server's own, which opens every path.

The server's token is ` + tokenVariable + `, else the one in finecomb/token under your
configuration directory, which is made when it is first needed. Changing it
revokes every role's token.`,
		Example:   "  finecomb token hunter",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: roles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && !slices.Contains(roles, args[0]) {
				return fmt.Errorf("unknown role %q; the roles are %v", args[0], roles)
			}
			token, _, err := serverToken()
			if err != nil {
				return err
			}
			if len(args) > 0 {
				token = server.RoleToken(token, op.Role(args[0]))
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	}
}

// serverToken returns the HTTP server's token, and the variable or file that holds it.
func serverToken() (token, source string, err error) {
	token = os.Getenv(tokenVariable)
	source = tokenVariable
	if token == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return "", "", fmt.Errorf("there is nowhere to keep a token: %w; set %s", err, tokenVariable)
		}
		source = filepath.Join(dir, "finecomb", "token")
		token, err = storedToken(source)
		if err != nil {
			return "", "", err
		}
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", "", fmt.Errorf("%s must hold one word of printable ASCII; without it, a token is made for you", source)
	}
	return token, source, nil
}

// storedToken reads a token file, which it makes if there is none.
func storedToken(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err = createToken(path); err != nil {
			return "", fmt.Errorf("make a token: %w; or set %s", err, tokenVariable)
		}
	case err == nil && info.Mode().IsRegular() && info.Mode()&0o077 != 0 && runtime.GOOS != "windows":
		return "", fmt.Errorf("other users have access to %s; delete it for a new token, or chmod it to 600", path)
	}
	text, err := readText(path)
	return string(text), err
}

// createToken links a whole file into place, so that a server and a token
// command that start together agree on one token.
func createToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "token-*") // mode 600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text())
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// readText reads a file as UTF-8, whichever byte order mark an editor gave it.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}
