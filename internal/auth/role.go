package auth

import (
	"fmt"
	"slices"
	"strings"
)

// Role is what a caller may do.
type Role string

// The roles.
const (
	Producer Role = "producer"
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

var includes = map[Role][]Role{
	Producer: {Producer},
	Viewer:   {Viewer},
	Operator: {Producer, Viewer, Operator},
	Admin:    {Producer, Viewer, Operator, Admin},
}

// ParseRole reads a role's name.
func ParseRole(name string) (Role, error) {
	role := Role(strings.ToLower(name))
	if includes[role] == nil {
		return "", fmt.Errorf("the role %q is not one of producer, viewer, operator and admin", name)
	}
	return role, nil
}

// Includes reports whether the role may do all that another may.
func (r Role) Includes(other Role) bool { return slices.Contains(includes[r], other) }

// Granted lists every role whose routes the caller may use.
func (c Caller) Granted() []Role {
	return slices.DeleteFunc(slices.Clone(includes[Admin]), func(role Role) bool { return c.Check(role) != nil })
}
