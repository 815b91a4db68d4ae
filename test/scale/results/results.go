// Package results is the file that the benchmark writes: one line of JSON for each scenario that ended.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// Scenario is what was measured.
type Scenario string

// The scenarios.
const (
	// Earmark is Earmark's controller and agents.
	Earmark Scenario = "earmark"
	// CEL adds ten CEL rules to Earmark, and Unshared gives it nodes that share nothing.
	CEL      Scenario = "cel"
	Unshared Scenario = "unshared"
	// Crowded is Earmark with 500 rules and 50 groups.
	Crowded Scenario = "crowded"
	// Floor is the patches of Earmark's first labelling, sent by a client that does nothing else.
	Floor Scenario = "floor"
	// NFD is NFD's tuned master, and NFDLean the same with noPublishFeatures: [kernel.config].
	NFD     Scenario = "nfd"
	NFDLean Scenario = "nfd-lean"
	// Workers is Earmark's controller on the objects and CRDs that NFD left.
	Workers Scenario = "workers"
	// Agent is one real earmark-agent, and NFDWorker one real nfd-worker beside it.
	Agent     Scenario = "agent"
	NFDWorker Scenario = "nfd-worker"
)

// Figure is one measurement. Its name ends in its unit.
type Figure string

// The figures.
const (
	StoredBytes       Figure = "storedBytes"
	NodeBytes         Figure = "nodeBytes"
	LoadSeconds       Figure = "loadSeconds"
	LoadServerCPU     Figure = "loadServerCPUSeconds"
	LabelledMiB       Figure = "labelledMiB"
	MappedMiB         Figure = "mappedMiB"
	PeakMiB           Figure = "peakMiB"
	LabelledCPU       Figure = "labelledCPUSeconds"
	LabelledSeconds   Figure = "labelledSeconds"
	LabelledWrites    Figure = "labelledWrites"
	ServerCPU         Figure = "serverCPUSeconds"
	ServerMiB         Figure = "serverMiB"
	RuleSeconds       Figure = "ruleSeconds"
	RuleWrites        Figure = "ruleWrites"
	RuleStrayNodes    Figure = "ruleStrayNodes"
	ChangeMillis      Figure = "changeMilliseconds"
	DeliveryMillis    Figure = "deliveryMilliseconds"
	RestartSeconds    Figure = "restartSeconds"
	RestartWrites     Figure = "restartOtherWrites"
	JoinMillis        Figure = "joinMilliseconds"
	JoinPendingNodes  Figure = "joinPendingNodes"
	ResidentMiB       Figure = "residentMiB"
	StartCPUMillis    Figure = "startCPUMilliseconds"
	IdleCPUMillis     Figure = "idleCPUMilliseconds"
	IdleRequests      Figure = "idleRequests"
	ControllerIdle    Figure = "controllerIdleRequests"
	FeatureFileMillis Figure = "featureFileMilliseconds"
	DeviceMillis      Figure = "deviceMilliseconds"
)

// Result is one run of one scenario.
type Result struct {
	Scenario Scenario  `json:"scenario"`
	Nodes    int       `json:"nodes"`
	Ended    time.Time `json:"ended"`
	// Setting names the machine, the Kubernetes version and the kernel configurations.
	Setting string             `json:"setting"`
	Figures map[Figure]float64 `json:"figures"`
	// SameLabelsAs is the scenario whose labels were compared with these, node by node, and found equal.
	SameLabelsAs Scenario `json:"sameLabelsAs,omitempty"`
}

// Append adds a result to a file.
func Append(path string, r Result) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

// Read returns a file's results, oldest first.
func Read(path string) ([]Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var all []Result
	for decoder := json.NewDecoder(file); ; {
		var r Result
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: result %d: %w", path, len(all)+1, err)
		}
		all = append(all, r)
	}
}
