package auth

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

var errOtherSite = fmt.Errorf("%w: the request comes from a page of another site", ErrForbidden)

// refuseOtherSites applies to every method, unlike net/http's protection, since reads must not leak either.
// Browsers send Sec-Fetch-Site only to loopback and HTTPS, so Origin and Referer stand in for it elsewhere.
func refuseOtherSites(r *http.Request, needed Role) error {
	actsByGet := needed != Viewer && (r.Method == http.MethodGet || r.Method == http.MethodHead)
	if actsByGet && (r.Method == http.MethodHead || r.Header.Get("Sec-Purpose")+r.Header.Get("Purpose") != "") {
		return fmt.Errorf("%w: this route changes a letter, so it takes no HEAD and no prefetch", ErrForbidden)
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return nil
	case "":
	default:
		return errOtherSite
	}
	for _, header := range []string{"Origin", "Referer"} {
		if value := r.Header.Get(header); value != "" {
			if page, err := url.Parse(value); err != nil || page.Host != r.Host {
				return errOtherSite
			}
			return nil
		}
	}
	// A page can make a GET with none of those headers, but cannot hide the browser: each says "Gecko".
	if actsByGet && strings.Contains(r.UserAgent(), "Gecko") {
		return fmt.Errorf("%w: a browser may change a letter by GET only from Redrive's own pages", ErrForbidden)
	}
	return nil
}

// refuseReboundName stops a page whose own DNS name was pointed at this server. It matters only for
// callers who are trusted for where they are: such a page has no credential.
func (a *Authenticator) refuseReboundName(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil || a.hosts.Matches(host) {
		return nil
	}
	return fmt.Errorf("%w: Redrive is not known under this host name; list it in auth.hosts", ErrForbidden)
}
