// Package controlplane runs a real Kubernetes control plane for tests: etcd, the
// API server, the scheduler and the controller manager, on loopback and with RBAC
// on. Nodes are plain objects, and this package stands in for their kubelets.
//
//	c := controlplane.Shared(t)
//	c.AddNodes(t, controlplane.Nodes(2, "a", "b", "c")...)
//	c.Apply(t, manifest)
//	pods := c.WaitForReady(t, "default", "app=web", 3)
//
// The programs come from $KUBEBUILDER_ASSETS or are built once into the user's
// cache directory. None outlives the test binary, however that ends.
package controlplane

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// A Cluster is a running control plane. Its clients act as its administrator and
// have no rate limit.
type Cluster struct {
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	// Scheduler is kube-scheduler.
	Scheduler *Process
	// EtcdURL is for benchmarks that load more objects than the API server can take in time.
	EtcdURL string

	group    *group
	mapper   *restmapper.DeferredDiscoveryRESTMapper
	kubelets *kubelets
}

var shared struct {
	sync.Mutex
	cluster *Cluster
}

// Shared returns the test binary's one cluster, started on first use and Reset on
// every later one. Tests that call it take turns; subtests use their parent's.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	shared.Lock()
	t.Cleanup(shared.Unlock)
	if shared.cluster == nil {
		shared.cluster = start(context.Background(), t) // it outlives t
	} else {
		shared.cluster.Reset(t)
	}
	return shared.cluster
}

// Start returns a cluster of t's own, which stops when t ends.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := start(t.Context(), t)
	t.Cleanup(c.group.stop)
	return c
}

// controllers leaves out node lifecycle, which would miss the kubelets' heartbeats,
// and those that have no bearing on placement.
var controllers = []string{
	"clusterrole-aggregation", "cronjob", "daemonset", "deployment", "disruption", "ephemeral-volume",
	"garbagecollector", "job", "namespace", "persistentvolume-binder", "replicaset", "replicationcontroller",
	"resourcequota", "statefulset",
}

func start(ctx context.Context, t testing.TB) *Cluster {
	t.Helper()
	bin := Programs(t)
	c := &Cluster{group: newGroup(t)}
	c.EtcdURL = c.startEtcd(t, bin)
	c.startAPIServer(t, bin)

	kubeconfig := c.group.write(t, "kubeconfig", kubeconfigFor(t, c.Config))
	c.group.run(t, filepath.Join(bin, "kube-controller-manager"),
		"--kubeconfig="+kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers="+strings.Join(controllers, ","),
		"--kube-api-qps=2000", "--kube-api-burst=4000", "--pvclaimbinder-sync-period=1s")
	c.Scheduler = c.group.run(t, filepath.Join(bin, "kube-scheduler"), "--secure-port=0",
		// A pod that no event wakes is tried again within 30 s, and not after 5 minutes.
		"--pod-max-in-unschedulable-pods-duration=1s",
		"--config="+c.group.write(t, "scheduler.yaml", fmt.Appendf(nil, schedulerConfig, kubeconfig)))
	c.kubelets = startKubelets(ctx, t, c.Client)
	return c
}

const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 2000, burst: 4000}
leaderElection: {leaderElect: false}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

func (c *Cluster) startEtcd(t testing.TB, bin string) (url string) {
	t.Helper()
	url, peer := "http://"+FreeAddress(t), "http://"+FreeAddress(t)
	c.group.run(t, filepath.Join(bin, "etcd"),
		"--data-dir="+filepath.Join(c.group.dir, "etcd"), "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return url
}

func (c *Cluster) startAPIServer(t testing.TB, bin string) {
	t.Helper()
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	signingKeyFile := c.group.write(t, "signing.key", signingKey)
	token, address := rand.Text(), FreeAddress(t)
	_, port, _ := strings.Cut(address, ":")

	server := c.group.run(t, filepath.Join(bin, "kube-apiserver"),
		"--etcd-servers="+c.EtcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--tls-cert-file="+c.group.write(t, "tls.crt", servingCert),
		"--tls-private-key-file="+c.group.write(t, "tls.key", servingKey),
		"--token-auth-file="+c.group.write(t, "tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://"+address,
		"--service-account-key-file="+signingKeyFile, "--service-account-signing-key-file="+signingKeyFile,
		"--service-cluster-ip-range=10.0.0.0/16", "--endpoint-reconciler-type=none",
		// With no endpoints to route to, a webhook that names a Service is never dialled.
		"--enable-aggregator-routing",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
		"--allow-privileged", "--enable-priority-and-fairness=false")

	c.Config = &rest.Config{
		Host:            "https://" + address,
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: servingCert},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	c.Client = kubernetes.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Client.Discovery()))
	Eventually(t, func() error {
		server.MustBeRunning(t)
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
}

// FreeAddress returns a loopback host:port on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	// Ports below the ephemeral range cannot be taken by an outgoing connection
	// before the caller listens. Each test binary starts at a place of its own.
	const first, count = 10000, 20000
	for range count {
		port := first + (os.Getpid()*64+int(portsTried.Add(1)))%count
		if l, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			defer l.Close()
			return l.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}

var portsTried atomic.Int32

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
