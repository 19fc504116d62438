// Package host knows how each MCP host is told about finecomb: which of a
// project's files it reads, and what must stand in them.
package host

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
	"github.com/finecomb/finecomb/tools"
)

// serverName is what every host calls the server.
const serverName = "finecomb"

// A Host is a program that runs agents.
type Host struct {
	// Name is its name on the command line.
	Name  string
	Title string
	// Next is what is left for a person to do once it is connected.
	Next string

	// config is the file that lists its servers, under the key servers.
	config, servers string
	// flags are the pairs of flag and value that serve needs in this host.
	flags [][2]string
	// tune adds the host's own settings to the server's entry.
	tune func(d *conf.Doc, entry conf.Path)
	// untune takes out what tune puts elsewhere in that file.
	untune func(d *conf.Doc)
	// passes reports whether it gives the server a variable of its own environment. Nil means that it gives all.
	passes func(d *conf.Doc, entry conf.Path, name, value string) bool
	// hasWorkspace says that it fills in ${workspaceFolder}.
	hasWorkspace bool
	// more are its files besides config.
	more func() []file
	// strict says that it ignores a JSON file with comments or trailing commas.
	strict bool
	// switches are the settings that turn the server off.
	switches []setting
}

// All lists the hosts.
func All() []Host { return []Host{claude, codex, cursor, vscode, gemini} }

// Names lists the names of the hosts.
func Names() []string {
	var names []string
	for _, h := range All() {
		names = append(names, h.Name)
	}
	return names
}

// Lookup returns the host of that name.
func Lookup(name string) (Host, error) {
	if i := slices.Index(Names(), strings.ToLower(name)); i >= 0 {
		return All()[i], nil
	}
	return Host{}, fmt.Errorf("there is no host %q; choose from %s", name, strings.Join(Names(), ", "))
}

// Options are how the server is to be started.
type Options struct {
	AllowExec bool
}

// Connect adds what the host needs to the project's files, all or none, and
// returns those that changed.
func (h Host) Connect(ctx context.Context, w *state.Workspace, opts Options) ([]string, error) {
	if err := h.checkLinks(w.Root()); err != nil {
		return nil, err
	}
	return edit(ctx, w, h.files(w.Root(), opts), func(f file, old state.TextFile) (string, error) { return f.add(old) })
}

// Remove undoes Connect.
func (h Host) Remove(ctx context.Context, w *state.Workspace) ([]string, error) {
	if err := h.checkLinks(w.Root()); err != nil {
		return nil, err
	}
	return edit(ctx, w, h.files(w.Root(), Options{}), func(f file, old state.TextFile) (string, error) { return f.remove(old) })
}

// Sample returns what Connect writes in a project that has none of the files.
func (h Host) Sample(opts Options) ([]state.TextFile, error) {
	var sample []state.TextFile
	for _, f := range h.files("", opts) {
		text, err := f.add(state.TextFile{})
		if err != nil {
			return nil, err
		}
		sample = append(sample, state.TextFile{Path: f.path, Text: text})
	}
	return sample, nil
}

func edit(ctx context.Context, w *state.Workspace, files []file, change func(file, state.TextFile) (string, error)) ([]string, error) {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	return w.EditTexts(ctx, paths, func(old state.TextFile) (string, error) {
		return change(files[slices.Index(paths, old.Path)], old)
	})
}

func (h Host) entry() conf.Path { return conf.Path{h.servers, serverName} }

func (h Host) files(root string, opts Options) []file {
	files := []file{shared(h.config,
		func(d *conf.Doc) { h.register(d, root, opts) },
		h.unregister)}
	if h.more != nil {
		files = append(files, h.more()...)
	}
	return files
}

// register writes the server's entry. Of one that is there it keeps all that
// can work on every machine: a person may have added flags, or chosen another way to start it.
func (h Host) register(d *conf.Doc, root string, opts Options) {
	old := h.launch(d, root)
	args := h.entry().To("args")
	if old.URL != "" {
		return
	}
	replaced := old.Command == "" || old.isTiedToAMachine()
	if replaced {
		d.Set(h.entry().To("command"), serverName)
	}
	if (replaced || old.namesFinecomb()) && !old.Serves() {
		d.Set(args, []string{"serve"})
	}
	if given := d.Strings(args); slices.Contains(given, "serve") {
		for _, pair := range h.flags {
			if !hasFlag(given, pair[0]) {
				d.Append(args, pair[:]...)
			}
		}
		if opts.AllowExec {
			d.Include(args, allowExec)
		}
	}
	if h.tune != nil {
		h.tune(d, h.entry())
	}
}

func (h Host) unregister(d *conf.Doc) {
	d.Delete(h.entry())
	if h.untune != nil {
		h.untune(d)
	}
}

const allowExec = "--allow-exec"

// checkPatience is how long a host is to wait for a call that runs a project's checks.
const checkPatience = time.Hour

func hasFlag(args []string, flag string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") })
}

// safeTools are those that a host may call without asking a person.
func safeTools() []*tools.Tool {
	return slices.DeleteFunc(tools.For(""), func(t *tools.Tool) bool { return t.Effect >= tools.Overrules })
}
