// Package verify judges a patch by what the restarted app does. It is the only
// place that can make a Proof.
package verify

// Proof is evidence that a patch was seen to work. The zero value proves nothing.
type Proof struct {
	patch string
}

// Holds says whether this is a real proof.
func (p Proof) Holds() bool { return p.patch != "" }

// Patch is the unified diff that was verified, against the folder as given.
func (p Proof) Patch() string { return p.patch }
