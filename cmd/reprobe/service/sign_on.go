package service

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"reprobe/web"
)

func (s Site) checkOIDC() error {
	o := s.signOn()
	mapped := len(o.AdminGroups)+len(o.OwnerGroups)+len(o.ViewerGroups) > 0
	if o.Issuer == "" {
		if mapped || o.ClientID != "" {
			return inputErrorf("single sign-on needs --oidc-issuer, such as https://login.example.com")
		}
		return nil
	}
	issuer, err := url.Parse(o.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return inputErrorf("--oidc-issuer must be an https URL, such as https://login.example.com")
	case o.ClientID == "":
		return inputErrorf("single sign-on needs --oidc-client-id")
	case !mapped:
		return inputErrorf("nobody could sign on: name groups in --oidc-admin-groups, --oidc-owner-groups or --oidc-viewer-groups")
	case slices.Contains(o.AdminGroups, web.AnyGroup):
		return inputErrorf("--oidc-admin-groups must name its groups, since an admin can run any code here")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// signOn reads "a, b" as two groups.
func (s Site) signOn() web.OIDC {
	o := s.OIDC
	for _, list := range [][]string{o.Scopes, o.AdminGroups, o.OwnerGroups, o.ViewerGroups} {
		for i := range list {
			list[i] = strings.TrimSpace(list[i])
		}
	}
	return o
}
