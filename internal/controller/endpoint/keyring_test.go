package endpoint

import (
	"crypto/x509"
	"testing"
	"testing/synctest"
	"time"
)

const (
	host     = "kubestow.kubestow-system.svc"
	lifetime = 300 * 24 * time.Hour
)

func renew(t *testing.T, k keyring) keyring {
	t.Helper()
	renewed, err := k.renewed(host, lifetime, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return renewed
}

// trusts reports whether an API server with one keyring's bundle accepts a replica
// that serves from another.
func trusts(apiServer, replica keyring) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(apiServer.authorities())
	served := replica.valid(current, host, time.Now())
	if served == nil {
		return false
	}
	_, err := served.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	return err == nil
}

func TestEitherSideMayLagARotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys, rotations := renew(t, nil), 0
		for range 32 {
			time.Sleep(lifetime / 30)
			renewed := renew(t, keys)
			if !trusts(keys, renewed) || !trusts(renewed, keys) {
				t.Fatalf("on %v the old and new keyrings do not trust each other", time.Now())
			}
			if string(renewed["tls.crt"]) != string(keys["tls.crt"]) {
				rotations++
			}
			keys = renewed
		}
		if rotations != 3 {
			t.Errorf("%d rotations in one lifetime, want 3", rotations)
		}
	})
}

func TestUnusableKeyringsAreReplaced(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, keyring){
		"expired": func(*testing.T, keyring) { time.Sleep(2 * lifetime) },
		"garbled": func(_ *testing.T, k keyring) { k["tls.key"], k["next.crt"] = []byte("x"), nil },
		"for another host": func(t *testing.T, k keyring) {
			for _, slot := range []string{current, next} {
				if err := k.issue(slot, "127.0.0.1", lifetime); err != nil {
					t.Fatal(err)
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				keys := renew(t, nil)
				spoil(t, keys)
				if trusts(keys, keys) {
					t.Fatal("the keyring is still usable")
				}
				if keys = renew(t, keys); !trusts(keys, keys) {
					t.Error("the renewed keyring is not usable")
				}
			})
		})
	}
}
