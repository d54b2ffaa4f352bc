package controlplane

import (
	"os"
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AsServiceAccount returns a config with a token of an existing ServiceAccount.
func (c *Cluster) AsServiceAccount(t testing.TB, namespace, name string) *rest.Config {
	t.Helper()
	token, err := c.Client.CoreV1().ServiceAccounts(namespace).
		CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	config := rest.CopyConfig(c.Config)
	config.BearerToken = token.Status.Token
	return config
}

// AsUser returns a config for a user who may do only what RBAC grants that name.
func (c *Cluster) AsUser(name string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = name
	return config
}

// Kubeconfig writes config to a file that lasts as long as t, and returns its path.
func Kubeconfig(t testing.TB, config *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, kubeconfigFor(t, config), 0o600))
	return path
}

func kubeconfigFor(t testing.TB, config *rest.Config) []byte {
	t.Helper()
	const name = "test"
	file := clientcmdapi.NewConfig()
	file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: config.BearerToken, Impersonate: config.Impersonate.UserName}
	file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	file.CurrentContext = name
	data, err := clientcmd.Write(*file)
	must(t, err)
	return data
}
