package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var errNamelessUser = errors.New("this user id has no passwd entry, and Lockstep needs nss_wrapper to lend it one; " +
	"install that (on Debian: apt-get install libnss-wrapper), or run as a user who is in /etc/passwd")

// nameUser gives the environment in which our user id has a passwd entry, by way of nss_wrapper and two files in folder.
// initdb and single-user mode insist on one. A running server does not.
func nameUser(folder string) ([]string, error) {
	passwd, group := filepath.Join(folder, "passwd"), filepath.Join(folder, "group")
	err := errors.Join(
		os.WriteFile(passwd, fmt.Appendf(nil, "lockstep:x:%d:%d::/:/bin/false\n", os.Geteuid(), os.Getegid()), 0o600),
		os.WriteFile(group, fmt.Appendf(nil, "lockstep:x:%d:\n", os.Getegid()), 0o600),
	)
	return []string{"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + passwd, "NSS_WRAPPER_GROUP=" + group}, err
}
