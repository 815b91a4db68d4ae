package hostfs

import "testing"

func FuzzParseCPUs(f *testing.F) {
	for _, seed := range []string{"", "0-15,32-47", "3,1-2", "2-1", "0-4000000000", "9223372036854775806-9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cpus, err := parseCPUs(text)
		if err != nil {
			return
		}
		if again, err := parseCPUs(cpus.String()); err != nil || !again.Equals(cpus) || cpus.Size() > maxCPUs {
			t.Errorf("%q gives %d CPUs, which read back as %d, error %v", text, cpus.Size(), again.Size(), err)
		}
	})
}
