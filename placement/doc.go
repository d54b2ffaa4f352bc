// Package placement merges placement rules into pod templates.
//
// An operator embeds [v1alpha1.Placement] in its custom resource and calls
// [Apply], or [Update] to keep new defaults from restarting running pods.
// [Merge] is the engine beneath both, and beneath kubestow's CLI and webhook.
//
// Every function here is deterministic and leaves its inputs as they were.
// Applying twice equals applying once, and valid input gives valid output.
// The package imports only k8s.io/api and k8s.io/apimachinery.
package placement
