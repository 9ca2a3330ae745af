package auth

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Network lets in callers who send no credential, for where they are.
type Network struct {
	Prefixes []netip.Prefix
	Role     Role
	// Name is what histories show. Empty means the caller's address.
	Name string
}

var loopback = Network{
	Prefixes: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")},
	Role:     Admin,
	Name:     "local",
}

// A name shows this many hops at most. The last ones are those that a caller cannot make up.
const maxNamedHops = 4

// identifyByNetwork grants only what every hop's own network allows, so that a proxy does not let in
// the world. A caller can add hops, which gains it nothing, but cannot remove the one that a proxy adds.
func identifyByNetwork(r *http.Request, networks []Network) (Caller, bool) {
	var names []string
	roles := slices.Clone(includes[Admin])
	for _, hop := range hopsOf(r) {
		i := slices.IndexFunc(networks, func(n Network) bool { return n.contains(hop) })
		if i < 0 {
			return Caller{}, false
		}
		names = append(names, cmp.Or(networks[i].Name, hop.String()))
		roles = slices.DeleteFunc(roles, func(role Role) bool { return !networks[i].Role.Includes(role) })
	}
	names = slices.Compact(names)
	return Caller{Name: strings.Join(names[max(0, len(names)-maxNamedHops):], " via "), Roles: roles}, true
}

func (n Network) contains(address netip.Addr) bool {
	return slices.ContainsFunc(n.Prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// hopsOf lists the addresses from the client to the peer. One that cannot be read is in no network.
func hopsOf(r *http.Request) []netip.Addr {
	var texts []string
	for _, name := range []string{"X-Forwarded-For", "X-Real-Ip"} {
		for _, value := range r.Header.Values(name) {
			texts = append(texts, strings.Split(value, ",")...)
		}
	}
	for _, value := range r.Header.Values("Forwarded") {
		for part := range strings.FieldsFuncSeq(strings.ToLower(value), func(c rune) bool { return c == ',' || c == ';' }) {
			if address, isHop := strings.CutPrefix(strings.TrimSpace(part), "for="); isHop {
				texts = append(texts, address)
			}
		}
	}
	hops := make([]netip.Addr, len(texts)+1)
	for i, text := range append(texts, r.RemoteAddr) {
		text = strings.Trim(text, ` "`)
		if withPort, err := netip.ParseAddrPort(text); err == nil {
			hops[i] = withPort.Addr()
		} else {
			hops[i], _ = netip.ParseAddr(strings.Trim(text, "[]"))
		}
		hops[i] = hops[i].Unmap().WithZone("")
	}
	return hops
}
