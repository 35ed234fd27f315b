package launch

import (
	"fmt"
	"regexp"
	"strings"
)

// missingHeader takes the C header, or the program that finds one, for want of which a package was not built.
var missingHeader = regexp.MustCompile(`fatal error: '?([\w/.+-]+\.h)'?(?::| file not found)|` +
	`\b(pg_config|mysql_config|mariadb_config|curl-config)\b[^\n]*(?:not found|No such file)|Could not run (curl-config)|` +
	`Can not find valid (pkg-config) name|could not be found for (jpeg|zlib)|make sure the (libxml2) and libxslt|Dependency "?(cairo)"? not found`)

// headerPackages gives Debian's package for a header, or for the folder that it is in.
var headerPackages = map[string]string{
	"Python.h": "python3-dev", "libpq-fe.h": "libpq-dev", "pg_config": "libpq-dev", "pg_config.h": "libpq-dev",
	"mysql.h": "default-libmysqlclient-dev", "mysql_config": "default-libmysqlclient-dev", "mariadb_config": "libmariadb-dev",
	"pkg-config": "default-libmysqlclient-dev pkg-config", "curl": "libcurl4-openssl-dev", "curl-config": "libcurl4-openssl-dev",
	"lber.h": "libldap2-dev libsasl2-dev", "ldap.h": "libldap2-dev libsasl2-dev", "sasl": "libsasl2-dev", "sasl.h": "libsasl2-dev",
	"openssl": "libssl-dev", "ffi.h": "libffi-dev", "jpeglib.h": "libjpeg-dev", "jpeg": "libjpeg-dev", "zlib.h": "zlib1g-dev", "zlib": "zlib1g-dev",
	"libxml": "libxml2-dev libxslt1-dev", "libxml2": "libxml2-dev libxslt1-dev", "libxslt": "libxslt1-dev", "xmlsec": "libxmlsec1-dev",
	"cairo": "libcairo2-dev", "cairo.h": "libcairo2-dev", "sql.h": "unixodbc-dev", "sqlite3.h": "libsqlite3-dev", "yaml.h": "libyaml-dev",
	"gssapi": "libkrb5-dev", "krb5.h": "libkrb5-dev", "libmemcached": "libmemcached-dev", "librdkafka": "librdkafka-dev",
	"graphviz": "libgraphviz-dev", "portaudio.h": "portaudio19-dev", "vips": "libvips-dev", "magic.h": "libmagic-dev", "gmp.h": "libgmp-dev",
}

func adviseHeader(_ *Plan, names string) []string {
	header, _, _ := strings.Cut(names, " ")
	top, _, _ := strings.Cut(header, "/")
	if packages, known := headerPackages[top]; known {
		return []string{fmt.Sprintf("A package is built from C, and this machine lacks %s. On Debian or Ubuntu: `apt install %s`.", header, packages)}
	}
	return []string{
		fmt.Sprintf("A package is built from C, and this machine lacks %s. `apt-file search %[1]s` names the system package that has it.", header),
	}
}

// lacksSystemPackage is false for a header that only another Python has, as longintrepr.h.
func lacksSystemPackage(output string) bool {
	found := missingHeader.FindString(output)
	return found != "" && !strings.Contains(found, "longintrepr.h")
}

var (
	failedWheel = regexp.MustCompile(`Failed (?:building wheel for|to build) '?([\w.-]+)`)
	collected   = regexp.MustCompile(`(?s).*Collecting ([\w.-]+)`)
)

// unbuiltPackage is the one at which pip stopped.
func unbuiltPackage(output string) string {
	for _, pattern := range []*regexp.Regexp{failedWheel, collected} {
		if match := pattern.FindStringSubmatch(output); match != nil {
			return match[1]
		}
	}
	return ":all:"
}
