package kernel

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestParseVersion(t *testing.T) {
	for release, want := range map[string]string{
		"6.8.0-45-generic":     "6.8.0-45-generic 6 8 0",
		"6.6.20+rpt-rpi-v8":    "6.6.20_rpt-rpi-v8 6 6 20",
		"5.15.153.1-microsoft": "5.15.153.1-microsoft 5 15 153",
		"6.1.85+":              "6.1.85 6 1 85",
		"6.12-rc1":             "6.12-rc1 6 12 ",
		"custom":               "custom   ",
	} {
		v := parseVersion(release)
		if got := strings.Join([]string{v["full"], v["major"], v["minor"], v["revision"]}, " "); got != want {
			t.Errorf("%s: got %q, want %q", release, got, want)
		}
	}
}

func TestOnlyLastingErrorsPassAFileOver(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{
		syscall.EACCES: true, syscall.EPERM: true, syscall.EISDIR: true, syscall.EIO: false, syscall.EMFILE: false, syscall.ENOMEM: false,
	} {
		if isLasting(&os.PathError{Err: errno}) != want {
			t.Errorf("isLasting(%v) is not %v", errno, want)
		}
	}
}

func FuzzParseVersion(f *testing.F) {
	f.Add("6.6.20+rpt-rpi-v8")
	labelValue := regexp.MustCompile(`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`)
	f.Fuzz(func(t *testing.T, release string) {
		for name, value := range parseVersion(release) {
			if !labelValue.MatchString(value) {
				t.Errorf("%s is %q", name, value)
			}
		}
	})
}

func FuzzParseConfig(f *testing.F) {
	f.Add("CONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C=\"a=b\"\nCONFIG_=y\n")
	f.Fuzz(func(t *testing.T, text string) {
		options, _ := parseConfig(text)
		for name := range options {
			if name == "" || !strings.Contains(text, "CONFIG_"+name+"=") {
				t.Errorf("invented %q", name)
			}
		}
		if crlf, _ := parseConfig(strings.ReplaceAll(text, "\n", "\r\n")); !maps.Equal(options, crlf) {
			t.Errorf("CRLF gives %q, not %q", crlf, options)
		}
	})
}

func FuzzParseModules(f *testing.F) {
	f.Add("kernel/drivers/md/dm-mod.ko\n.ko\nnvme 16384 0 - Live\n")
	f.Fuzz(func(t *testing.T, text string) {
		builtin := parseBuiltin(text)
		for _, name := range builtin {
			if !slices.Contains(builtin, strings.ReplaceAll(name, "-", "_")) {
				t.Errorf("%q has one spelling", name)
			}
		}
		for _, name := range append(builtin, parseLoaded(text)...) {
			if name == "" || strings.ContainsAny(name, " \t\r\n") {
				t.Errorf("module %q", name)
			}
		}
	})
}
