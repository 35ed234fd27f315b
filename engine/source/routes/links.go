package routes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// Link is a link or a form in an answer.
type Link struct {
	Method string
	// Target is as written, less its fragment. It may be relative, or on another
	// origin: resolve it against the request's URL, and check where it leads.
	Target string
}

// Links lists the links and forms of an HTML answer, or the links of a JSON one,
// once each and in order. A body that was cut short gives what it has.
func Links(contentType string, body []byte) []Link {
	found := linkSet{seen: map[Link]bool{}}
	contentType = strings.ToLower(contentType)
	switch {
	case strings.Contains(contentType, "json"):
		found.readJSON(body)
	case strings.Contains(contentType, "html"):
		found.readHTML(body)
	case contentType == "":
		found.readJSON(body)
		found.readHTML(body)
	}
	return found.links
}

type linkSet struct {
	links []Link
	seen  map[Link]bool
}

// template matches what stands for a value in a documented path: {id}, <id> or :id.
var template = regexp.MustCompile(`[{}<>]|/:[A-Za-z_]`)

func (s *linkSet) add(method, target string) {
	target, _, _ = strings.Cut(strings.TrimSpace(target), "#")
	parsed, err := url.Parse(target)
	link := Link{method, target}
	if err != nil || target == "" || s.seen[link] || template.MatchString(target) ||
		parsed.Scheme != "" && parsed.Scheme != "http" && parsed.Scheme != "https" {
		return
	}
	s.seen[link], s.links = true, append(s.links, link)
}

func (s *linkSet) readHTML(body []byte) {
	base := &url.URL{}
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag, attributes := tokens.Token(), map[string]string{}
		for _, attribute := range tag.Attr {
			attributes[attribute.Key] = strings.TrimSpace(attribute.Val)
		}
		switch tag.Data {
		case "base":
			if parsed, err := url.Parse(attributes["href"]); err == nil {
				base = parsed
			}
		case "a", "area":
			// A script sends these with another method.
			s.add(strings.ToUpper(cmp.Or(attributes["data-method"], "GET")), under(base, attributes["href"]))
		case "form":
			if method := strings.ToUpper(attributes["method"]); method != "DIALOG" {
				s.add(cmp.Or(method, "GET"), under(base, attributes["action"]))
			}
		}
	}
}

func under(base *url.URL, target string) string {
	if parsed, err := url.Parse(target); err == nil && strings.HasPrefix(base.Path, "/") && parsed.Path != "" && !template.MatchString(target) {
		return base.ResolveReference(parsed).String()
	}
	return target
}

var (
	linkKey = regexp.MustCompile(
		`(?i)(href|urls?|uri|links?|endpoints?|routes)$|^(self|next|prev|previous|first|last|related|location|docs|documentation|@id)$`,
	)
	assetName = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|svg|webp|avif|ico|css|js|woff2?|mp[34])$`)
	methodKey = regexp.MustCompile(`^(?i)(GET|POST|PUT|PATCH|DELETE)$`)
)

// readJSON takes for a link any full URL, and a path under a key that names one.
// Other text that begins with a slash is as often a file's path.
func (s *linkSet) readJSON(body []byte) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	for _, link := range jsonLinks(decoder, false, 0) {
		s.add(cmp.Or(link.Method, "GET"), link.Target)
	}
}

const maxJSONDepth = 200

func jsonLinks(decoder *json.Decoder, named bool, depth int) []Link {
	token, _ := decoder.Token()
	if text, ok := token.(string); ok {
		isLink := strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") ||
			named && (strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?"))
		if isLink && !strings.ContainsAny(text, " \n") && !assetName.MatchString(text) {
			return []Link{{Target: text}}
		}
	}
	if token != json.Delim('{') && token != json.Delim('[') || depth > maxJSONDepth {
		return nil
	}
	var links []Link
	method := ""
	for at := int64(-1); decoder.More() && decoder.InputOffset() > at; {
		at = decoder.InputOffset()
		key := ""
		if token == json.Delim('{') {
			name, _ := decoder.Token()
			key, _ = name.(string)
		}
		if key != "method" {
			links = append(links, jsonLinks(decoder, named || linkKey.MatchString(key), depth+1)...)
		} else if value := any(nil); decoder.Decode(&value) == nil {
			if text, _ := value.(string); methodKey.MatchString(text) {
				method = strings.ToUpper(text)
			}
		}
	}
	_, _ = decoder.Token() // the closing bracket, unless the body was cut short
	for i := range links {
		links[i].Method = cmp.Or(links[i].Method, method)
	}
	return links
}
