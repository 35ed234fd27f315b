package expect

import (
	"errors"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

// maxFaults keeps a file of some other kind from filling the screen.
const maxFaults = 20

// parser goes on after a fault, and keeps the first of each key.
type parser struct {
	textfile.Reader
	faults []error
	// names is set within a flow.
	names *flowNames
}

// collect sets the latest fault aside, so that the next is heard.
func (p *parser) collect() {
	if p.Err != nil {
		p.faults, p.Err = append(p.faults, p.Err), nil
	}
}

// object reads n, and says whether it was sound. It answers an unknown key by its meaning before its spelling.
func (p *parser) object(n *node, fields textfile.Fields) (sound bool) {
	p.collect()
	before := len(p.faults)
	for _, member := range p.Members(n) {
		if known := meant(member.Key, fields); known != "" && fields[member.Key] == nil {
			p.Failf(member, unknownKey, member.Key, known)
		}
		p.Object(objectNode("", member), fields)
		p.collect()
	}
	p.collect()
	return len(p.faults) == before
}

// err joins the faults, in the order of their lines.
func (p *parser) err() error {
	p.collect()
	slices.SortStableFunc(p.faults, func(a, b error) int { return Faults(a)[0].Line - Faults(b)[0].Line })
	return errors.Join(p.faults[:min(len(p.faults), maxFaults)]...)
}

// cause is the first fault without its file and line.
func (p *parser) cause() error {
	if faults := Faults(p.err()); faults != nil {
		return faults[0].Err
	}
	return nil
}

func parseDeclaration(n *node) (*Declaration, error) {
	p := &parser{}
	d := p.declaration(n)
	if err := p.cause(); err != nil {
		return nil, err
	}
	return d, nil
}

// Faults lists what an error of Parse holds.
func Faults(err error) []*report.InputError {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		if fault, ok := errors.AsType[*report.InputError](err); ok {
			return []*report.InputError{fault}
		}
		return nil
	}
	var faults []*report.InputError
	for _, one := range joined.Unwrap() {
		faults = append(faults, Faults(one)...)
	}
	return faults
}
