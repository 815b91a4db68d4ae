package migrate

import (
	"fmt"
	"regexp"
	"strings"
)

// patience bounds the commands that wait. A rollout on thousands of nodes is slow.
const patience = "--timeout=30m"

// Step is one thing to do. Its commands are lines for a POSIX shell.
type Step struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shell quotes each word that needs it, as some come from labels and annotations.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// script collects steps whose commands reach the cluster that was looked at.
type script struct {
	Options
	steps []Step
}

// add leaves out a step that has nothing to run.
func (s *script) add(text string, commands ...string) {
	if len(commands) > 0 {
		s.steps = append(s.steps, Step{text, commands})
	}
}

func (s *script) byHand(format string, args ...any) {
	s.steps = append(s.steps, Step{Text: fmt.Sprintf(format, args...)})
}

func (s *script) command(words []string, contextFlag, namespace string, args []string) string {
	for _, f := range []flag{{"--kubeconfig", s.Kubeconfig}, {contextFlag, s.Context}, {"-n", namespace}} {
		if f.value != "" {
			words = append(words, f.name, f.value)
		}
	}
	return shell(append(words, args...)...)
}

func (s *script) kubectl(namespace string, args ...string) string {
	return s.command([]string{"kubectl"}, "--context", namespace, args)
}

func (s *script) helm(namespace string, args ...string) string {
	return s.command([]string{"helm"}, "--kube-context", namespace, args)
}

// again is this command, with the same choices.
func (s *script) again(args ...string) string {
	for _, f := range []flag{{"--nfd-namespace", s.NFDNamespace}, {"--instance", s.Instance}, {"--chart", s.Chart}, {"--image", s.Image}} {
		if f.value != "" {
			args = append(args, f.name, f.value)
		}
	}
	return s.command(append(strings.Fields(s.Program), "migrate"), "--context", s.Namespace, args)
}

// stop ends workloads, and waits until their pods have gone. Deployments stay, with no replicas.
func (s *script) stop(workloads []*Workload) (commands []string) {
	for _, w := range workloads {
		if w.Kind == "deployment" {
			commands = append(commands, s.kubectl(w.Namespace, "scale", w.ref(), "--replicas=0"))
		} else {
			commands = append(commands, s.kubectl(w.Namespace, "delete", w.ref()))
		}
		commands = append(commands, s.kubectl(w.Namespace, "wait", "--for=delete", "pod", "-l", w.selector, patience))
	}
	return commands
}

func (s *script) awaitRollout(workloads []*Workload) (commands []string) {
	for _, w := range workloads {
		commands = append(commands, s.kubectl(w.Namespace, "rollout", "status", w.ref(), patience))
	}
	return commands
}
