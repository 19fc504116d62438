package main

import (
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/finecomb/finecomb/server"
)

// httpFlags are the flags of serve --http.
type httpFlags struct {
	server.HTTPOptions
	certFile, keyFile string
}

func (f *httpFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Addr, "http", "", "serve over HTTP at `ADDR`, such as 127.0.0.1:8080; port 0 takes a free one")
	cmd.Flags().BoolVar(&f.NoAuth, "no-auth", false, "with --http on a loopback address, ask for no token")
	cmd.Flags().StringSliceVar(&f.Hosts, "allow-host", nil, "with --http, also answer to the host `NAME`; repeatable")
	cmd.Flags().StringVar(&f.certFile, "tls-cert", "", "with --http, serve TLS with the certificate chain in the PEM `FILE`")
	cmd.Flags().StringVar(&f.keyFile, "tls-key", "", "the PEM `FILE` of the certificate's private key")
	cmd.Flags().DurationVar(&f.Idle, "idle-timeout", server.DefaultIdle,
		"with --http, close a connection that has been idle or stalled this long")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

// checkUnused refuses the flags that would do nothing on standard input and output.
func (f *httpFlags) checkUnused(cmd *cobra.Command) error {
	for _, name := range []string{"http", "no-auth", "allow-host", "tls-cert", "idle-timeout"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs an address, as in --http 127.0.0.1:8080", name)
		}
	}
	return nil
}

func (f *httpFlags) serve(cmd *cobra.Command, opts server.Options) (err error) {
	if cmd.Flags().Changed("tls-cert") {
		f.Certificate, err = f.certificate()
		if err != nil {
			return fmt.Errorf("--tls-cert %s and --tls-key %s: %w", f.certFile, f.keyFile, err)
		}
	}
	access := "No token is needed: every user of this machine can connect."
	if !f.NoAuth {
		var source string
		f.Token, source, err = serverToken()
		if err != nil {
			return err
		}
		access = fmt.Sprintf("The token is in %s. For one role's: finecomb token ROLE", source)
	}
	listener, err := server.Listen(opts, f.HTTPOptions)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Listening on %s/mcp\n%s\n", listener.URL(), access)
	return listener.Serve(cmd.Context())
}

func (f *httpFlags) certificate() (*tls.Certificate, error) {
	chain, chainErr := readText(f.certFile)
	key, keyErr := readText(f.keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	return &certificate, err
}
