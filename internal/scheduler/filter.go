package scheduler

// A Filter is one of the scheduler's reasons to refuse a node. Filters are
// numbered in the order in which the scheduler asks them, so of two refusals the
// greater came closer to a fit.
type Filter uint8

// The filters. The zero Filter refuses nothing.
const (
	FilterNodeName Filter = iota + 1
	FilterCordon
	FilterTaint
	FilterNodeAffinity
	FilterHostPort
	FilterResources
	FilterVolume
	FilterSpreadLabel
	FilterSpread
	FilterAffinity
	FilterAntiAffinity
	// FilterRepelled is the anti-affinity of a pod that is already there.
	FilterRepelled
)

var filterNames = [...]string{
	FilterNodeName:     "node-name",
	FilterCordon:       "cordon",
	FilterTaint:        "taint",
	FilterNodeAffinity: "node-affinity",
	FilterHostPort:     "host-port",
	FilterResources:    "resources",
	FilterVolume:       "volume",
	FilterSpreadLabel:  "spread-label",
	FilterSpread:       "spread",
	FilterAffinity:     "pod-affinity",
	FilterAntiAffinity: "pod-anti-affinity",
	FilterRepelled:     "existing-anti-affinity",
}

// String returns the filter's name in reports.
func (f Filter) String() string { return filterNames[f] }

// YieldsToPreemption reports whether evicting pods from a node could lift the refusal.
func (f Filter) YieldsToPreemption() bool {
	return f == FilterHostPort || f == FilterResources || f == FilterSpread || f >= FilterAntiAffinity
}
