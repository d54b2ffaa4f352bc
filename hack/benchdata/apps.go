// Package benchdata generates the benchmarks' inputs. The same seed gives the same bytes.
package benchdata

import (
	"fmt"
	"math/rand/v2"
)

// A Rule is how an app keeps its replicas apart.
type Rule struct {
	// Over is "node" or "zone".
	Over string
	// Spread picks a spread constraint over anti-affinity.
	Spread, Hard bool
	// PerRevision and HonorTaints set matchLabelKeys and nodeTaintsPolicy.
	PerRevision, HonorTaints bool
}

// ruleSets are drawn from evenly, so repeats make a set more common.
var ruleSets = [][]Rule{
	nil, nil, nil, nil, nil,
	{{Over: "node"}}, {{Over: "node"}}, {{Over: "node"}},
	{{Over: "node"}, {Over: "zone"}},
	{{Over: "node", Hard: true}}, {{Over: "node", Hard: true}},
	{{Over: "zone", Hard: true}},
	{{Over: "zone", Spread: true}},
	{{Over: "zone", Spread: true}, {Over: "node", Spread: true}},
	{{Over: "zone", Spread: true, Hard: true}},
	{{Over: "zone", Spread: true, Hard: true, PerRevision: true, HonorTaints: true}},
	{{Over: "zone", Spread: true, Hard: true, HonorTaints: true}, {Over: "node", Spread: true}},
	{{Over: "zone", Spread: true, Hard: true, PerRevision: true}, {Over: "node", Hard: true}},
	{{Over: "node", Spread: true, Hard: true}},
	{{Over: "node", Spread: true, Hard: true, PerRevision: true, HonorTaints: true}},
}

// An App is a workload and the objects that go with it.
type App struct {
	Kind, Name, Namespace string
	Replicas              int
	// MaxReplicas is its autoscaler's maximum, or 0 if it has none.
	MaxReplicas int
	// Budget is the setting of its disruption budget, if it has one.
	Budget string
	// Strategy is its rollingUpdate, if not the default.
	Strategy string
	// Pool is the pool that it selects and tolerates, if any.
	Pool             string
	MilliCPU, Memory int
	// Near and Avoids name apps whose zone it needs and whose nodes it refuses.
	Near, Avoids         string
	AntiAffinity, Spread []Rule
}

// Apps draws n Deployments of 2 to 38 replicas, 9 on average, with mixed rules.
func Apps(seed uint64, n int) []App {
	random := rand.New(rand.NewPCG(seed, 1))
	apps := make([]App, n)
	for i := range apps {
		apps[i] = drawApp(random, i)
	}
	return apps
}

func drawApp(random *rand.Rand, i int) App {
	app := App{
		Kind:      "Deployment",
		Name:      fmt.Sprintf("%s-%d", pick(random, "api", "web", "worker", "gateway", "search", "billing"), i),
		Namespace: fmt.Sprintf("team-%d", i/25),
		Replicas:  min(38, 2+int(random.ExpFloat64()*8)),
		Budget:    pick(random, "", "", "", "maxUnavailable: 1", "maxUnavailable: 25%", "minAvailable: 1"),
		Strategy:  pick(random, "", "", "", "{maxSurge: 1, maxUnavailable: 0}", "{maxSurge: 0, maxUnavailable: 1}"),
		Pool:      pick(random, "", "", "", "", "", "general", "general", "general", "memory", "infra"),
		MilliCPU:  pick(random, 50, 100, 100, 250, 250, 500, 1000),
		Memory:    pick(random, 128, 256, 256, 512, 1024, 2048),
	}
	if random.IntN(5) == 0 {
		app.MaxReplicas = min(38, 2*app.Replicas)
	}
	for _, r := range pick(random, ruleSets...) {
		if r.Spread {
			app.Spread = append(app.Spread, r)
			continue
		}
		app.AntiAffinity = append(app.AntiAffinity, r)
		if r.Hard && r.Over == "zone" {
			app.Replicas, app.MaxReplicas = min(app.Replicas, len(zones)), 0
		}
	}
	return app
}

// WithStatefulSets turns every tenth app into a StatefulSet with a claim for each replica.
func WithStatefulSets(apps []App) []App {
	for i := 9; i < len(apps); i += 10 {
		app := &apps[i]
		app.Kind, app.Replicas, app.MaxReplicas, app.Strategy = "StatefulSet", min(app.Replicas, 7), 0, ""
		for j := range app.Spread {
			app.Spread[j].PerRevision = false
		}
	}
	return apps
}

// Linked draws n apps in one namespace, each tied to the one before by affinity or
// anti-affinity.
func Linked(seed uint64, n int) []App {
	apps := Apps(seed, n)
	for i := range apps {
		app := &apps[i]
		app.Namespace, app.Replicas, app.MaxReplicas = "shop", min(app.Replicas, 4), 0
		switch {
		case i%2 == 1:
			app.Near = apps[i-1].Name
		case i > 0:
			app.Avoids = apps[i-1].Name
		}
	}
	return apps
}

// Large returns one Deployment that must spread over zones and would like to over nodes.
func Large(replicas int) []App {
	return []App{{
		Kind: "Deployment", Name: "web", Namespace: "shop", Replicas: replicas,
		Budget: "maxUnavailable: 10%", MilliCPU: 500, Memory: 512,
		Spread: []Rule{{Over: "zone", Spread: true, Hard: true}, {Over: "node", Spread: true}},
	}}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
