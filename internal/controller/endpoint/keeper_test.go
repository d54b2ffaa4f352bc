package endpoint

import (
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
)

func TestTheCertificateNamesTheHostThatTheAPIServerCalls(t *testing.T) {
	for want, config := range map[string]admissionregistrationv1.WebhookClientConfig{
		"kubestow.system.svc": {Service: &admissionregistrationv1.ServiceReference{Name: "kubestow", Namespace: "system"}},
		"::1":                 {URL: new("https://[::1]:9443/place-pod")},
	} {
		got, err := hostOf(&admissionregistrationv1.MutatingWebhookConfiguration{Webhooks: []admissionregistrationv1.MutatingWebhook{{ClientConfig: config}}})
		if got != want || err != nil {
			t.Errorf("hostOf = %q, %v; want %q", got, err, want)
		}
	}
}
