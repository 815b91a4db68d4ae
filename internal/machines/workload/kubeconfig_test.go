package workload

import (
	"fmt"
	"strings"
	"testing"
)

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster: {server: "https://127.0.0.1:6443", %s}
users:
- name: u
  user: {%s}
- name: unused
  user: {exec: {command: unused}}
`, cluster, user)
}

func TestKubeconfigAsPeopleSaveIt(t *testing.T) {
	plain := kubeconfig("", "token: abc")
	for _, text := range []string{plain, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", "\r\n"), "---\n" + plain} {
		config, err := ParseKubeconfig([]byte(text))
		if err != nil || config.Host != "https://127.0.0.1:6443" || config.BearerToken != "abc" {
			t.Errorf("%q gives %v, %v", text, config, err)
		}
	}
}

func TestOnlyInlineCredentials(t *testing.T) {
	for want, text := range map[string]string{
		"users[u].exec":                     kubeconfig("", "exec: {command: absent}"),
		"users[u].auth-provider":            kubeconfig("", "auth-provider: {name: oidc}"),
		"users[u].tokenFile":                kubeconfig("", "tokenFile: absent"),
		"users[u].client-certificate":       kubeconfig("", "client-certificate: absent"),
		"users[u].client-key":               kubeconfig("", "client-key: absent"),
		"clusters[c].certificate-authority": kubeconfig("certificate-authority: absent", ""),
		"current-context":                   strings.Replace(kubeconfig("", ""), "current-context: c", "", 1),
		"is missing":                        "",
		"not a kubeconfig: ":                "clusters: [",
		"encoded twice":                     "YXBpVmVyc2lvbjogdjE=",
	} {
		if _, err := ParseKubeconfig([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
