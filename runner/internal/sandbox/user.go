package sandbox

import (
	"fmt"
	"os"
)

// A User is who a sandbox's processes run as.
type User struct{ UID, GID int }

// TaskUser returns the operator, or a user with no rights if the operator is root.
func TaskUser() User {
	const nobodySpecial = 65532
	user := User{os.Getuid(), os.Getgid()}
	if user.UID == 0 {
		return User{nobodySpecial, nobodySpecial}
	}
	return user
}

func (u User) String() string { return fmt.Sprintf("%d:%d", u.UID, u.GID) }
