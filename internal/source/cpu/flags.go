package cpu

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

// The names of the auxiliary vector's bits, from bit 0 up, but on POWER from bit 31 down. "-" is unused.
const (
	armHWCAP = `SWP HALF THUMB 26BIT FASTMUL FPA VFP EDSP JAVA IWMMXT CRUNCH THUMBEE NEON VFPv3 VFPv3D16 TLS VFPv4
		IDIVA IDIVT VFPD32 LPAE EVTSTRM`
	armHWCAP2  = `AES PMULL SHA1 SHA2 CRC32`
	arm64HWCAP = `FP ASIMD EVTSTRM AES PMULL SHA1 SHA2 CRC32 ATOMICS FPHP ASIMDHP CPUID ASIMDRDM JSCVT FCMA LRCPC
		DCPOP SHA3 SM3 SM4 ASIMDDP SHA512 SVE ASIMDFHM DIT USCAT ILRCPC FLAGM SSBS SB PACA PACG`
	arm64HWCAP2 = `DCPODP SVE2 SVEAES SVEPMULL SVEBITPERM SVESHA3 SVESM4 FLAGM2 FRINT SVEI8MM SVEF32MM SVEF64MM
		SVEBF16 I8MM BF16 DGH RNG BTI MTE ECV AFP RPRES MTE3 SME SMEI16I64 SMEF64F64 SMEI8I32 SMEF16F32 SMEB16F32
		SMEF32F32 SMEFA64 WFXT EBF16 SVEEBF16`
	powerHWCAP = `PPC32 PPC64 PPC601 ALTIVEC FPU MMU 4xxMAC UCACHE SPE EFPFLOAT EFPDOUBLE NOTB POWER4 POWER5 POWER5+
		CELLBE BOOKE SMT IC_SNOOP ARCH_2_05 PA6T DFP POWER6X ARCH_2_06 VSX ARCHPMU - - - - TRUE_LE PPCLE`
	powerHWCAP2 = `ARCH_2_07 HTM DSCR EBB ISEL TAR VCRYPTO HTM-NOSC ARCH_3_00 IEEE128 DARN SCV HTM-NO-SUSPEND
		ARCH_3_1 MMA`
	s390xHWCAP = `ESAN3 ZARCH STFLE MSA LDISP EIMM DFP EDAT ETF3EH HIGHGPRS TE VX VXD VXE GS VXE2 VXP SORT DFLT VXP2
		NNPA PCIMIO SIE`
)

func (p Processor) cpuid() *feature.Set {
	attributes := map[string]string{}
	if p.Arch == "amd64" && p.Info.AVX10Level > 0 {
		attributes["AVX10_VERSION"] = strconv.Itoa(int(p.Info.AVX10Level))
	}
	return feature.Union(feature.Flags(p.flags()...), feature.Attributes(attributes))
}

func (p Processor) flags() []string {
	switch p.Arch {
	case "amd64":
		flags := p.Info.FeatureSet()
		for level := range p.Info.X64Level() {
			flags = append(flags, "X86_64_V"+strconv.Itoa(level+1))
		}
		return flags
	case "arm":
		return append(bitNames(p.HWCAP, armHWCAP), bitNames(p.HWCAP2, armHWCAP2)...)
	case "arm64":
		return append(bitNames(p.HWCAP, arm64HWCAP), bitNames(p.HWCAP2, arm64HWCAP2)...)
	case "ppc64le":
		fromBit31 := func(word uint64) uint64 { return uint64(bits.Reverse32(uint32(word))) }
		return append(bitNames(fromBit31(p.HWCAP), powerHWCAP), bitNames(fromBit31(p.HWCAP2), powerHWCAP2)...)
	case "s390x":
		return bitNames(p.HWCAP, s390xHWCAP)
	}
	return nil
}

func bitNames(word uint64, table string) []string {
	var names []string
	for bit, name := range strings.Fields(table) {
		if word>>bit&1 == 1 && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

func (c CPUIDConfig) labels(s *feature.Set) map[string]string {
	labels := map[string]string{}
	for flag := range s.Flags() {
		if c.allows(flag) {
			labels[cpuidLabel+flag] = "true"
		}
	}
	for name, value := range s.Attributes().All() {
		labels[cpuidLabel+name] = value
	}
	return labels
}

func (c CPUIDConfig) allows(flag string) bool {
	if len(c.AttributeWhitelist) > 0 {
		return slices.Contains(c.AttributeWhitelist, flag)
	}
	return !slices.Contains(c.AttributeBlacklist, flag)
}
