package v1alpha1

// Annotations on a NodeFeature. They are annotations because NFD's CRD would prune new fields.
const (
	// AgentAnnotation marks an object written by Earmark's agent, and gives its version.
	AgentAnnotation = Group + "/agent"
	// SetsAnnotation lists the FeatureSets that hold the rest of the features.
	SetsAnnotation = Group + "/sets"
	// UnreadableAnnotation lists what the agent could not read.
	UnreadableAnnotation = Group + "/unreadable"
	// OriginsAnnotation says which file or custom rule gave which labels.
	OriginsAnnotation = Group + "/origins"
	// ResendAnnotation is set by the controller to ask the agent to create its FeatureSets again. The agent removes it.
	ResendAnnotation = Group + "/resend"
)

// Keys on a Node. A controller with an instance name puts it and a dot before the annotations.
const (
	// RecordAnnotation holds each key's source, and the times that must survive a restart.
	RecordAnnotation = Group + "/record"
	// HeldAnnotation tells people what is held, why, and since when.
	HeldAnnotation = Group + "/held"
	// UndiscoveredTaint keeps pods off a new Node until its first labels and taints are written.
	UndiscoveredTaint = Group + "/undiscovered"
)

// BrakeLimitAnnotation on a rule object lets each of its rules disrupt more nodes in an hour: a number or a percentage.
const BrakeLimitAnnotation = Group + "/brake-limit"

// ComponentLabel is on Earmark's workloads, their pods and the controller's published ConfigMap.
const ComponentLabel = Group + "/component"

// Values of ComponentLabel.
const (
	ComponentAgent           = "agent"
	ComponentController      = "controller"
	ComponentTopology        = "topology"
	ComponentOperator        = "operator"
	ComponentMachines        = "machines"
	ComponentEffectiveConfig = "effective-config"
)
