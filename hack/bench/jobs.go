package main

import (
	"fmt"
	"strings"
)

// A job is one use of kubestow, with what it is compared to.
type job struct {
	name string
	// command runs among the inputs, and names those it needs.
	command command
	verify  verifier
	peers   []peer
	// tenth names the job that has a tenth of this one's input.
	tenth string
	// maxGrowth, maxMiB and minDecided are targets, if not zero.
	maxGrowth, maxMiB, minDecided float64
}

// A peer is another program that does the same job.
type peer struct {
	command command
	verify  verifier
	// target is how many times faster kubestow should be, if not zero.
	target float64
	// byCPU compares CPU time rather than wall time.
	byCPU bool
}

// A command is a program and its arguments, separated by spaces.
type command string

func (c command) words() []string { return strings.Fields(string(c)) }

func commandf(format string, args ...any) command { return command(fmt.Sprintf(format, args...)) }

func allJobs(withRelease bool) []job {
	jobs := []job{
		renderJob("render-10", "objects-10", 2),
		renderJob("render-1000", "objects-1000", 2),
		renderJob("render-10000", "objects-10000", 8).after("render-1000").within(100),
	}
	if withRelease {
		jobs = append(jobs, renderJob("render-release", "release", 5))
	}
	fleet := checkJob("fleet-500", "--cluster nodes-1000.yaml apps-500.yaml").after("fleet-50")
	fleet.minDecided = 99
	jobs = append(jobs,
		checkJob("check-10", "objects-10.yaml"),
		lintJob("check-1000", "objects-1000.yaml", 2),
		lintJob("check-10000", "objects-10000.yaml", 10).after("check-1000"),
		checkJob("fleet-50", "--cluster nodes-100.yaml apps-50.yaml"),
		fleet,
	)
	for _, input := range []string{"snapshot", "fuller"} {
		tenth := checkJob(input+"-500", "--cluster "+input+"-500.yaml")
		limit := checkJob(input+"-5000", "--cluster "+input+"-5000.yaml").after(tenth.name).within(2048)
		limit.maxGrowth, limit.minDecided = 12, 99
		jobs = append(jobs, tenth, limit)
	}
	return append(append(jobs, shapeJobs()...), interfaceJobs()...)
}

// shapeJobs have inputs of unusual shapes, each at two sizes.
func shapeJobs() []job {
	var jobs []job
	for _, pair := range [][2]job{
		{checkJob("replicas-100", "--cluster nodes-100.yaml replicas-100.yaml"), checkJob("replicas-1000", "--cluster nodes-1000.yaml replicas-1000.yaml")},
		{checkJob("replicas-assumed-100", "replicas-100.yaml"), checkJob("replicas-assumed-1000", "replicas-1000.yaml")},
		{checkJob("linked-10", "--cluster nodes-100.yaml linked-10.yaml"), checkJob("linked-100", "--cluster nodes-100.yaml linked-100.yaml")},
		{checkJob("unlike-nodes-100", "--cluster unlike-100.yaml apps-50.yaml"), checkJob("unlike-nodes-1000", "--cluster unlike-1000.yaml apps-50.yaml")},
		{checkJob("stateful-50", "--cluster nodes-100.yaml stateful-50.yaml"), checkJob("stateful-500", "--cluster nodes-1000.yaml stateful-500.yaml")},
	} {
		jobs = append(jobs, pair[0], pair[1].after(pair[0].name))
	}
	return jobs
}

// interfaceJobs use every other command and format, on 10, 1,000 and 10,000 objects.
// In their commands, N stands for that number.
func interfaceJobs() []job {
	const (
		check = "kubestow check --fail-on never "
		helm  = "helm template bench chart-N"
	)
	var jobs []job
	for _, j := range []job{
		{name: "render-list", command: "kubestow render -p policy.yaml list-N.yaml", verify: placed},
		{name: "render-json", command: "kubestow render -p policy.yaml list-N.json", verify: placed},
		{name: "render-diff", command: "kubestow render -p policy.yaml --diff objects-N.yaml", verify: placed},
		{name: "render-policies", command: "kubestow render -p policies-1000.yaml objects-N.yaml", verify: placed},
		{name: "explain", command: "kubestow explain -p policy.yaml objects-N.yaml", verify: placed},
		{name: "explain-policies", command: "kubestow explain -p policies-1000.yaml objects-N.yaml", verify: placed},
		{name: "convert", command: "kubestow convert knative-N.yaml", verify: holds("placed")},
		{name: "helm", command: helm + " --post-renderer kubestow --post-renderer-args --policy=policy.yaml", verify: placed},
		{name: "helm-cat", command: helm + " --post-renderer cat", verify: holds("kind: Deployment")},
		{name: "kustomize", command: "kustomize build --enable-alpha-plugins --enable-exec function-N", verify: placed},
		{name: "check-list", command: check + "-o json list-N.yaml", verify: judged},
		{name: "check-policy", command: check + "-o json -p policy.yaml objects-N.yaml", verify: judged},
		{name: "check-policies", command: check + "-o json -p policies-1000.yaml objects-N.yaml", verify: judged},
		{name: "check-text", command: check + "objects-N.yaml", verify: holds(" workloads: ")},
		{name: "check-sarif", command: check + "-o sarif objects-N.yaml", verify: holds(`"results"`)},
		{name: "check-html", command: check + "-o html objects-N.yaml", verify: holds("</html>")},
		{name: "fix", command: "kubestow fix --fail-on never objects-N.yaml", verify: holds("\n+")},
	} {
		sized := func(objects string) job {
			s := j
			s.name, s.command = j.name+"-"+objects, command(strings.ReplaceAll(string(j.command), "-N", "-"+objects))
			return s
		}
		if j.name == "kustomize" { // which itself needs minutes for more
			jobs = append(jobs, sized("10"), sized("100").after("kustomize-10"))
			continue
		}
		jobs = append(jobs, sized("10"), sized("1000"), sized("10000").after(j.name+"-1000"))
	}
	return jobs
}

func renderJob(name, input string, target float64) job {
	return job{
		name: name, command: commandf("kubestow render -p policy.yaml %s.yaml", input), verify: placed,
		peers: []peer{
			{command: commandf("yq --from-file policy.yq %s.yaml", input), verify: placed, target: target},
			{command: commandf("kustomize build patch-%s", input), verify: placed, target: 2},
			{command: commandf("kyverno apply kyverno.yaml --resource %s.yaml", input), verify: placed, target: 2},
		},
	}
}

func checkJob(name, args string) job {
	return job{name: name, command: commandf("kubestow check --fail-on never -o json %s", args), verify: judged}
}

func lintJob(name, input string, target float64) job {
	j := checkJob(name, input)
	j.peers = []peer{{command: commandf("kube-linter lint %s", input), verify: holds("(check: "), target: target, byCPU: true}}
	return j
}

func (j job) after(tenth string) job {
	j.tenth = tenth
	return j
}

func (j job) within(mib float64) job {
	j.maxMiB = mib
	return j
}
