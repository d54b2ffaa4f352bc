package source

import "strings"

// ParsePath reads a path as Kubernetes' validation writes it, such as
// "spec.nodeSelector[kubernetes.io/os]" or "spec.tolerations[0].key".
func ParsePath(text string) Path {
	var path Path
	for text != "" {
		end := strings.IndexAny(text, ".[")
		switch {
		case end < 0:
			return append(path, text)
		case end > 0:
			path, text = append(path, text[:end]), text[end:]
		case text[0] == '.':
			text = text[1:]
		default:
			var key string
			key, text, _ = strings.Cut(text[1:], "]")
			path = append(path, key)
		}
	}
	return path
}
