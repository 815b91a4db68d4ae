package discover

import "testing"

func TestSubsystemOf(t *testing.T) {
	for message, want := range map[string]string{
		"add@/devices/pci0000:00/0000:00:01.0\x00ACTION=add\x00PCI_SUBSYSTEM=x\x00SUBSYSTEM=pci\x00SEQNUM=7\x00": "pci",
		"add@/SUBSYSTEM=usb\x00ACTION=add\x00": "",
	} {
		if got := subsystemOf([]byte(message)); got != want {
			t.Errorf("got %q from %q, want %q", got, message, want)
		}
	}
}
