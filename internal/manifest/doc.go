// Package manifest reads Kubernetes objects from YAML and JSON files as kubectl
// would, and splices changes back into the bytes that they came from.
//
// [Load] turns a command's arguments into files. [Visit] cuts those into chunks
// (documents, or the items of a List), parses on every core the ones that can hold
// a wanted kind, and hands each [Object] to a function. A chunk's syntax tree lives
// only as long as its objects are held, so callers keep what they decoded and an
// [Outline] of where it was written.
//
// Only libraries parse. The code here finds where chunks begin and end, and
// wherever it is in doubt it gives the library the whole document.
package manifest
