package host

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/finecomb/finecomb/cmd/finecomb/internal/conf"
	"github.com/finecomb/finecomb/state"
)

// A setting is a value in a file, or an item of a list there.
type setting struct {
	file  string
	path  conf.Path
	value any
}

// undo tells a person how to take the setting back.
func (s setting) undo() string {
	if value, isSwitch := s.value.(bool); isSwitch {
		return fmt.Sprintf("Set it to %t, or delete it.", !value)
	}
	return fmt.Sprintf("Take %q out of it.", s.value)
}

// A Fault is something that keeps a host from working as it should.
type Fault struct {
	Message, Fix string
	// Minor says that the host still reaches the server.
	Minor bool
}

// An Inspection is what a project's files say of a host.
type Inspection struct {
	// Connected says that File has an entry for the server.
	Connected bool
	File      string
	Launch    Launch
	Faults    []Fault
}

// Inspect reads the host's files, and runs nothing.
func (h Host) Inspect(ctx context.Context, w *state.Workspace) Inspection {
	in := Inspection{File: h.config}
	d, err := parse(ctx, w, h.config)
	if err != nil {
		in.Faults = []Fault{unreadable(err)}
		return in
	}
	in.Connected = d.Get(h.entry()) != nil
	if !in.Connected {
		return in
	}
	in.Launch = h.launch(d, w.Root())
	in.Faults = slices.Concat(h.launchFaults(in.Launch), h.fileFaults(ctx, w), h.switchedOff(ctx, w))
	return in
}

func (h Host) launchFaults(l Launch) []Fault {
	reconnect := "finecomb connect " + h.Name
	var faults []Fault
	switch {
	case l.URL != "":
		return nil
	case l.Program == "":
		fault := Fault{
			Message: fmt.Sprintf("%s: the command %q cannot be found", h.config, l.Command),
			Fix:     "Put it on PATH, or correct the file.",
		}
		if self, err := os.Executable(); err == nil && l.Command == serverName {
			fault.Fix = fmt.Sprintf("Put %s on PATH as finecomb. The file has no path in it, so that it works on every machine.", self)
		} else if l.Command == "" || l.isTiedToAMachine() {
			fault.Fix = "Put finecomb on PATH, and run: " + reconnect
		}
		faults = append(faults, fault)
	case absolutePath.MatchString(l.Command) && l.namesFinecomb():
		faults = append(faults, Fault{
			Message: fmt.Sprintf("%s names %s, which is good on this machine only", h.config, l.Command),
			Fix:     "Before you commit it, put finecomb on PATH and run: " + reconnect,
			Minor:   true,
		})
	}
	if len(l.lost) > 0 {
		faults = append(faults, Fault{
			Message: fmt.Sprintf("%s would keep these variables from the server: %s", h.Title, strings.Join(l.lost, ", ")),
			Fix:     "Run: " + reconnect,
			Minor:   true,
		})
	}
	return faults
}

func (h Host) fileFaults(ctx context.Context, w *state.Workspace) []Fault {
	if err := h.checkLinks(w.Root()); err != nil {
		return []Fault{{Message: err.Error(), Fix: "Then run: finecomb connect " + h.Name, Minor: true}}
	}
	var faults []Fault
	var stale []string
	for _, f := range h.files(w.Root(), Options{}) {
		old, err := w.ReadText(ctx, f.path)
		if err != nil {
			faults = append(faults, unreadable(err))
			continue
		}
		switch text, err := f.add(old); {
		case err != nil:
			faults = append(faults, unreadable(fmt.Errorf("%s: %w", f.path, err)))
		case old.UTF16:
			faults = append(faults, Fault{Message: f.path + " is saved as UTF-16", Fix: "Save it as UTF-8."})
		case h.strict && strings.HasSuffix(f.path, ".json") && !json.Valid([]byte(text)):
			faults = append(faults,
				Fault{Message: f.path + " has comments or trailing commas, so " + h.Title + " ignores it", Fix: "Take them out."})
		case text != old.Text:
			stale = append(stale, f.path)
		case f.leftBehind(old):
			faults = append(faults, Fault{
				Message: f.path + " has edits, so it is not brought up to date",
				Fix:     `Delete it and connect again, or delete its line "Written by finecomb connect" to keep it as it is.`,
				Minor:   true,
			})
		}
	}
	if len(stale) > 0 {
		faults = append(faults,
			Fault{Message: "missing or out of date: " + strings.Join(stale, ", "), Fix: "Run: finecomb connect " + h.Name, Minor: true})
	}
	return faults
}

func (h Host) switchedOff(ctx context.Context, w *state.Workspace) []Fault {
	var faults []Fault
	for _, s := range h.switches {
		// A file that the host cannot read switches nothing off.
		d, err := parse(ctx, w, s.file)
		if err == nil && (d.Get(s.path) == s.value || slices.Contains(d.Strings(s.path), fmt.Sprint(s.value))) {
			faults = append(faults, Fault{Message: fmt.Sprintf("%s: %s turns finecomb off", s.file, s.path), Fix: s.undo()})
		}
	}
	return faults
}

func parse(ctx context.Context, w *state.Workspace, path string) (*conf.Doc, error) {
	file, err := w.ReadText(ctx, path)
	if err != nil {
		return nil, err
	}
	d, err := conf.Parse(path, file.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func unreadable(err error) Fault {
	return Fault{Message: err.Error(), Fix: "Mend the file, or restore it from git."}
}
