package cli

import "embed"

// The scripts only hand the line to [Complete], so one that was saved to a file serves later releases too.
// kong has no completion of its own, and the libraries that add it are no longer kept up.
//
//go:embed shells
var shells embed.FS

// Completion prints a shell's script.
type Completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Help gives examples.
func (*Completion) Help() string {
	return `Tab then completes commands, flags, their values, paths, and a local dataset's branches and tags. Examples, for ~/.bashrc, for ~/.zshrc after compinit, and to run once for fish:

    eval "$(tql completion bash)"
    eval "$(tql completion zsh)"
    tql completion fish > ~/.config/fish/completions/tql.fish`
}

func (*Completion) whyNoAt() string { return "completion reads no dataset" }

// Run implements the command.
func (c *Completion) Run(env *Env) error {
	script, err := shells.ReadFile("shells/tql." + c.Shell)
	if err == nil {
		_, err = env.out.Write(script)
	}
	return err
}
