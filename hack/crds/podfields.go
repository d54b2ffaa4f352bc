package main

import (
	"slices"
	"strings"

	apiext "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// tightenPodFields works on the schemas of k8s.io/api's types, where we cannot
// put markers. It adds the cheap part of the API server's validation of pods,
// and drops the descriptions: six copies of them would take a CRD past the
// 256 KiB that kubectl apply can store.
func tightenPodFields(s *apiext.JSONSchemaProps, path []string) {
	start := slices.IndexFunc(path, func(name string) bool {
		return name == "affinity" || name == "tolerations" || name == "topologySpreadConstraints"
	})
	if start < 0 || start == len(path)-1 {
		return
	}
	s.Description = ""

	at := strings.Join(path[start:], ".")
	switch name := path[len(path)-1]; {
	case at == "tolerations.[]":
		s.XValidations = tolerationRules
	case at == "tolerations.[].operator":
		s.Enum = enum("", "Equal", "Exists")
	case at == "topologySpreadConstraints.[]":
		s.XValidations = constraintRules
	case name == "effect":
		s.Enum = enum("", "NoSchedule", "PreferNoSchedule", "NoExecute")
	case name == "operator" && strings.HasPrefix(at, "affinity.nodeAffinity."):
		s.Enum = enum("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
	case name == "operator":
		s.Enum = enum("In", "NotIn", "Exists", "DoesNotExist")
	case name == "whenUnsatisfiable":
		s.Enum = enum("DoNotSchedule", "ScheduleAnyway")
	case name == "nodeAffinityPolicy", name == "nodeTaintsPolicy":
		s.Enum = enum("Honor", "Ignore")
	case name == "weight":
		s.Minimum, s.Maximum = new(1.0), new(100.0)
	case name == "maxSkew", name == "minDomains":
		s.Minimum = new(1.0)
	case name == "topologyKey":
		s.MinLength = new(int64(1))
	case name == "nodeSelectorTerms":
		s.MinItems = new(int64(1))
	}
}

var tolerationRules = apiext.ValidationRules{{
	Rule:    "(has(self.key) && self.key != '') || (has(self.operator) && self.operator == 'Exists')",
	Message: "a toleration with no key needs operator: Exists",
}, {
	Rule:    "!has(self.operator) || self.operator != 'Exists' || !has(self.value) || self.value == ''",
	Message: "a toleration with operator: Exists takes no value",
}, {
	Rule:    "!has(self.tolerationSeconds) || (has(self.effect) && self.effect == 'NoExecute')",
	Message: "tolerationSeconds needs effect: NoExecute",
}}

var constraintRules = apiext.ValidationRules{{
	Rule:    "!has(self.minDomains) || self.whenUnsatisfiable == 'DoNotSchedule'",
	Message: "minDomains needs whenUnsatisfiable: DoNotSchedule",
}}
