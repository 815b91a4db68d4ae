package v1alpha1

// Annotations on a Cluster API Cluster.
const (
	// SyncLabelsAnnotation lists patterns for more Machine labels to copy to Nodes, one to a line.
	SyncLabelsAnnotation = Group + "/sync-machine-labels"
	// SyncAnnotationsAnnotation does the same for annotations.
	SyncAnnotationsAnnotation = Group + "/sync-machine-annotations"
	// SyncHistoryAnnotation is where Earmark keeps the patterns under which it may have copied keys.
	SyncHistoryAnnotation = Group + "/sync-history"
)

// Annotations on a MachineHealthCheck. The first three may also be on its Cluster, as a default.
const (
	// ReportOnlyAnnotation, if "true", gives verdicts but marks no Machine.
	ReportOnlyAnnotation = Group + "/report-only"
	// AtLeastOneAnnotation, if "true", keeps a percentage from rounding down to no repair at all.
	AtLeastOneAnnotation = Group + "/remediate-at-least-one"
	// BudgetAnnotation caps the remediations in a time window, as in "3/1h".
	BudgetAnnotation = Group + "/remediation-budget"
	// HandOverAnnotation, if "true", has Earmark run a check that is paused for Cluster API.
	HandOverAnnotation = Group + "/hand-over"
	// HealthAnnotation is where Earmark reports the mode, verdicts, countdowns and warnings.
	HealthAnnotation = Group + "/health"
	// RemediationsAnnotation is where Earmark keeps what has been spent of the budget.
	RemediationsAnnotation = Group + "/remediations"
)

// Annotations on a MachineDeployment.
const (
	// ScaleFromZeroAnnotation, if "true", has Earmark tell the autoscaler what the pool's Nodes are given.
	ScaleFromZeroAnnotation = Group + "/scale-from-zero"
	// LearnedAnnotation is where Earmark keeps which of the autoscaler's entries are its own.
	LearnedAnnotation = Group + "/learned-capacity"
)

// Keys on the Node of a Machine.
const (
	// MachineRecordAnnotation holds the Machine's name, and the pattern that chose each extra key.
	MachineRecordAnnotation = Group + "/machine-record"
	// UnsyncedTaint keeps pods off a new Node until Earmark has copied its Machine's keys.
	UnsyncedTaint = Group + "/machine-unsynced"
)
