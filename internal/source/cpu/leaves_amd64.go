package cpu

func queryCPUID(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)

func nativeLeaves() map[Leaf]Registers {
	leaves := map[Leaf]Registers{}
	// Beyond its highest leaf a processor answers with another leaf's data.
	highest, _, _, _ := queryCPUID(0, 0)
	for _, leaf := range []Leaf{
		{leafExtendedFeatures, 0}, {leafRDTMonitoring, 0}, {leafRDTMonitoring, 1}, {leafRDTAllocation, 0}, {leafFrequency, 0},
	} {
		if leaf.EAX <= highest {
			a, b, c, d := queryCPUID(leaf.EAX, leaf.ECX)
			leaves[leaf] = Registers{a, b, c, d}
		}
	}
	return leaves
}
