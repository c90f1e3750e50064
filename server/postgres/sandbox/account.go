package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as: ourselves, or nobody if we are root.
type account struct {
	credential *syscall.Credential
}

func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL refuses to run as root, and there is no user nobody to run it as: %w", err)
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func (a account) isBorrowed() bool { return a.credential != nil }

// command runs with next to no environment, and outside our process group so that Ctrl-C comes to us alone.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"TZ=UTC", "LC_ALL=C"}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential, Setpgid: true}
	// SIGQUIT lets PostgreSQL free the System V segment that SIGKILL would leak.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGQUIT) }
	return cmd
}

func (a account) give(path string) error {
	if !a.isBorrowed() {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

func (a account) giveIn(folder *os.Root, name string) error {
	if !a.isBorrowed() {
		return nil
	}
	return folder.Lchown(name, int(a.credential.Uid), int(a.credential.Gid))
}

// canEnter reports whether the account can reach what is inside folder.
func (a account) canEnter(folder string) bool {
	for ; a.isBorrowed() && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

// downloadFolder is outside root's home when nobody has to read it.
func (a account) downloadFolder() string {
	if a.isBorrowed() {
		return "/var/cache/lockstep"
	}
	return cacheFolder()
}

// cacheFolder is per user. Without a home it is one that cannot be written, so nothing is cached.
func cacheFolder() string {
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.DevNull
	}
	return filepath.Join(base, "lockstep")
}
