package sandbox

import "os"

// ServerUserID is that of the user whom private servers run as.
func ServerUserID() int {
	if user, err := serverAccount(); err == nil && user.isBorrowed() {
		return int(user.credential.Uid)
	}
	return os.Getuid()
}
