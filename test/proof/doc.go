// Package proof holds kubestow's model to Kubernetes itself, on seeded random input.
//
//   - TestPlugins compares filters and scores with the scheduler's own, node by node.
//   - TestScenarios plays scenarios on a real control plane, which must never end in an
//     outcome or a layout that the model ruled out.
//   - TestTraces replays the traces of hangs there, step by step.
//
// Each subtest is named after its seed, and prints its input if it fails. The flags
// -clusters, -scenarios and -traces say how many to run, and -seed where to start:
//
//	go test ./proof -run TestScenarios -seed 1234 -scenarios 1
package proof
