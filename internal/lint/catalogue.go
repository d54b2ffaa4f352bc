package lint

// Rules lists every rule. Where two static rules would report the same setting,
// only the earlier does, so the more specific come first.
var Rules = []*Rule{
	MisplacedField,
	MisspeltField,
	InvalidPlacement,
	InvalidWorkload,
	InvalidBudget,
	InvalidAutoscaler,
	MissingClass,

	NodeRuleUnsatisfiable,
	NoNodeMatches,
	NodeLabelUnknown,
	NodeTermsWiden,
	ToleratesCordon,
	ClaimNotShareable,

	SelectorMissing,
	AffinityContradiction,
	DefaultSpreadLost,
	TopologyKeyUnknown,
	TopologyKeyUniform,
	SelectorMatchesNothing,
	SelectorMissesOwnPods,
	TopologyKeyPartial,
	SelectorCatchesOthers,
	LabelKeyWeakens,
	SpreadTooLoose,
	DuplicateSpreadKey,
	DeprecatedLabel,
	LayoutBreaksRule,

	BudgetsOverlap,
	BudgetBlocksEviction,
	BudgetMatchesNothing,

	InstallStuck,
	RolloutStuck,
	ScaleStuck,
	DrainStuck,
	ReplacementWaits,
	EndsUneven,
	WaitsForVolume,
	NoSpareRoom,
	PodNotReplaced,
	UnevenAfterDisruption,
	Undecided,
}

// Static reports whether the rule is checked without playing a scenario.
func (r *Rule) Static() bool {
	return r.checkWorkload != nil || r.checkTerm != nil || r.checkShared != nil
}

// Names returns the names of [Rules].
func Names() []string {
	names := make([]string, len(Rules))
	for i, r := range Rules {
		names[i] = r.Name
	}
	return names
}
