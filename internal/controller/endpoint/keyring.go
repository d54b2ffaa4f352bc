package endpoint

import (
	"crypto/tls"
	"encoding/pem"
	"time"

	"k8s.io/client-go/util/cert"
)

// A keyring is the data of the Secret that the replicas share. The API server
// trusts three certificates at a time: the one being served, the one before, which
// a slow replica may still serve, and the next, so that it is known long before any
// replica serves it. Rotation therefore needs no coordination and drops no request.
//
// Each certificate comes with an authority of its own, whose key is thrown away.
type keyring map[string][]byte

// The slots of a keyring. Each has a ".crt", and all but the previous have a ".key".
const (
	previous = "previous"
	current  = "tls"
	next     = "next"
)

// backdating is what client-go allows for clock skew, and counts against MaxAge.
const backdating = time.Hour

// renewed returns the keyring that is due now: k itself, or a new one.
func (k keyring) renewed(host string, lifetime time.Duration, now time.Time) (keyring, error) {
	serving, upcoming := k.valid(current, host, now), k.valid(next, host, now)
	renewed := keyring{}
	switch {
	case serving != nil && upcoming != nil && now.Before(rotation(serving, upcoming, lifetime)):
		return k, nil
	case upcoming != nil:
		renewed[previous+".crt"] = k[current+".crt"]
		renewed.put(current, k[next+".crt"], k[next+".key"])
	case serving != nil:
		renewed.put(current, k[current+".crt"], k[current+".key"])
	default:
		if err := renewed.issue(current, host, lifetime); err != nil {
			return nil, err
		}
	}
	return renewed, renewed.issue(next, host, lifetime)
}

// rotation is when upcoming takes over: once it has been trusted for a third of the
// lifetime, and before serving enters the last third of its own.
func rotation(serving, upcoming *tls.Certificate, lifetime time.Duration) time.Time {
	issued := func(c *tls.Certificate) time.Time { return c.Leaf.NotBefore.Add(backdating) }
	due := issued(upcoming).Add(lifetime / 3)
	latest := serving.Leaf.NotAfter.Add(-serving.Leaf.NotAfter.Sub(issued(serving)) / 3)
	if latest.Before(due) {
		return latest
	}
	return due
}

// valid returns the certificate in a slot, or nil unless it can be served for host now.
func (k keyring) valid(slot, host string, now time.Time) *tls.Certificate {
	pair, err := tls.X509KeyPair(k[slot+".crt"], k[slot+".key"])
	if err != nil || pair.Leaf.VerifyHostname(host) != nil || !now.Before(pair.Leaf.NotAfter) {
		return nil
	}
	return &pair
}

func (k keyring) issue(slot, host string, lifetime time.Duration) error {
	chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: host, MaxAge: backdating + lifetime})
	k.put(slot, chain, key)
	return err
}

func (k keyring) put(slot string, chain, key []byte) {
	k[slot+".crt"], k[slot+".key"] = chain, key
}

// authorities returns the caBundle for the API server.
func (k keyring) authorities() (bundle []byte) {
	for _, slot := range []string{previous, current, next} {
		if chain, err := cert.ParseCertsPEM(k[slot+".crt"]); err == nil {
			bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: chain[len(chain)-1].Raw})...)
		}
	}
	return bundle
}
