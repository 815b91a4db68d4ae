package cpu

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/unix"
)

// Processor is what only the processor itself can tell, as opposed to files under the host root.
type Processor struct {
	// Arch is a value of GOARCH.
	Arch string
	// Info is the decoded CPUID on amd64, and the MIDR on arm64.
	Info cpuid.CPUInfo
	// Leaves holds the CPUID leaves that Info does not decode.
	Leaves map[Leaf]Registers
	// HWCAP and HWCAP2 are from the auxiliary vector.
	HWCAP, HWCAP2 uint64
}

// Leaf is the input of the CPUID instruction.
type Leaf struct{ EAX, ECX uint32 }

// Registers is the output of the CPUID instruction.
type Registers struct{ EAX, EBX, ECX, EDX uint32 }

const (
	leafExtendedFeatures = 0x7
	leafRDTMonitoring    = 0xf
	leafRDTAllocation    = 0x10
	leafFrequency        = 0x16

	auxHWCAP  = 16
	auxHWCAP2 = 26
)

// Native describes the processor that runs this program.
func Native() Processor {
	p := Processor{Arch: runtime.GOARCH, Info: cpuid.CPU, Leaves: nativeLeaves()}
	auxv, _ := unix.Auxv() // It fails only on systems that have none.
	for _, entry := range auxv {
		switch entry[0] {
		case auxHWCAP:
			p.HWCAP = uint64(entry[1])
		case auxHWCAP2:
			p.HWCAP2 = uint64(entry[1])
		}
	}
	return p
}
