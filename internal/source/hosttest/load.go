package hosttest

import (
	"fmt"
	"strings"
)

// AddNetworkVFs adds a network card with count virtual functions, each with an interface.
func (h *Host) AddNetworkVFs(count int) {
	h.t.Helper()
	card := PCI{Address: "0000:31:00.0", Class: "0200", Vendor: "8086", Device: "1592", Driver: "ice", LinkWidth: 16, TotalVFs: count}
	h.AddPCI(card)
	h.AddVFs(card, count)
	for n := range count {
		h.AddInterface(Interface{Name: fmt.Sprint("ens1f0v", n), PCI: vfAddress(n), Speed: 100000})
	}
}

// AddFeatureFiles writes count files in dir, with three labels each.
func (h *Host) AddFeatureFiles(dir string, count int) {
	h.t.Helper()
	for n := range count {
		h.Write(fmt.Sprintf("%s/tool-%d", dir, n), fmt.Sprintf("# by tool %d\ntool-%[1]d.present\nexample.com/tool-%[1]d.version=1.%[1]d\ntool-%[1]d.mode=fast", n))
	}
}

// CustomRules returns a list of count custom rules of five shapes, one of which has a template over every network card.
func CustomRules(count int) string {
	shapes := []string{
		`labels: {card-#: "true"}, matchFeatures: [{feature: pci.device, matchExpressions: {vendor: 8086, device: #}}]`,
		`labels: {tuned-#: "true"}, vars: {var-#: 1}, matchFeatures: [{feature: kernel.config, matchExpressions: {HZ: {op: Gt, value: #}}}]`,
		`labels: {after-#: "true"}, matchFeatures: [{feature: rule.matched, matchName: {op: InRegexp, value: "^var-#?"}}]`,
		`labels: {link-#: "true"}, matchAny: [{matchFeatures: [{feature: network.device, matchExpressions: {name: {op: InRegexp, value: "v#$"}}}]}]`,
		`labelsTemplate: "cards-#={{len .pci.device}}", matchFeatures: [{feature: pci.device, matchExpressions: {class: 0200}}]`,
	}
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "- {name: rule-%d, %s}\n", n, strings.ReplaceAll(shapes[n%len(shapes)], "#", fmt.Sprint(n)))
	}
	return text.String()
}
