//go:build adoption

package adoption

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	withStandby = "---\nlockstep: {standby: [A]}\n---\n" + example("SELECT pg_is_in_recovery()", "t")
	withRestart = "```lockstep\nA> \\restart\nThe primary restarts.\n...\n```\n"
	withClaim   = "```lockstep\nA> SELECT pg_advisory_xact_lock(1);\nB> SELECT pg_advisory_xact_lock(1);\n```\n\n```lockstep-always\nSELECT true;\n```\n"
)

func TestAUserIDWithNoPasswdEntry(t *testing.T) {
	const nameless = 54321
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	// As under docker run --user, the home cannot be written.
	user := asUser(nameless).with("HOME=/")
	user.run("id", "-un").expect(t, 1, "cannot find name")
	write(filepath.Join(user.dir, "standby.md"), withStandby)
	write(filepath.Join(user.dir, "claim.md"), withClaim)

	if !strings.Contains(shell{}.output("/sbin/ldconfig", "-p"), "libnss_wrapper.so ") {
		user.run(released(), "verify", ".").expect(t, 2, "apt-get install libnss-wrapper")
	}
	libraries, tools := newFolder(), filepath.Dir(must(exec.LookPath("nss_wrapper.pl")))
	write(filepath.Join(libraries, "libnss_wrapper.so"), read(filepath.Join(tools, "..", "lib", "libnss_wrapper.so")))
	user = user.with("LD_LIBRARY_PATH=" + libraries)
	user.run(released(), "verify", ".").expect(t, 0, "2 passed, 0 failed")
	serve(t, user, released()).takeTheTour()
}

func TestAPostgresThatNeedsLDLibraryPath(t *testing.T) {
	bin, libraries := copyOfPostgres(), newFolder()
	// The copy asks for zlib by a name that only this folder has.
	postgres := filepath.Join(bin, "postgres")
	zlib := regexp.MustCompile(`libz\.so\.1 => (\S+)`).FindStringSubmatch(shell{}.output("ldd", postgres))[1]
	must(0, os.Symlink(zlib, filepath.Join(libraries, "libq.so.1")))
	write(postgres, strings.ReplaceAll(read(postgres), "libz.so.1\x00", "libq.so.1\x00"))

	user := asUser(nobody).with("LOCKSTEP_PG_BIN=", "PATH="+bin+":/usr/bin:/bin")
	write(filepath.Join(user.dir, "holds.md"), holds)
	complaint := postgres + " cannot start: it needs libq.so.1"
	user.run(released(), "verify", ".").expect(t, 0, "passed over an installation: "+complaint, "LD_LIBRARY_PATH", "1 passed")
	user = user.with("LOCKSTEP_PG_BIN=" + bin)
	user.run(released(), "verify", ".").expect(t, 2, complaint)
	// A visitor's server is started by way of a shell.
	serve(t, user.with("LD_LIBRARY_PATH="+libraries), released()).takeTheTour()
}

// withSegments is a machine with many cores, that allows so many shared memory segments.
func withSegments(t *testing.T, count int) shell {
	return asUser(nobody).with("GOMAXPROCS=16").inNamespace(t, "--ipc", fmt.Sprintf("echo %d >/proc/sys/kernel/shmmni", count))
}

func TestWithTheSegmentsOfMacOSLearnersWaitInLine(t *testing.T) {
	const places = 23
	user := withSegments(t, 32)
	write(filepath.Join(user.dir, "plain.md"), holds)
	write(filepath.Join(user.dir, "standby.md"), withStandby)
	s := serve(t, user, released(), ".")
	class := []learner{s.open("standby")}
	for range places - 2 {
		class = append(class, s.open("plain"))
	}
	for _, l := range class {
		l.until("ready")
	}
	late := s.open("standby")
	if place := late.until("in_line").Place; place != 1 {
		t.Errorf("the place in line is %d", place)
	}
	late.until("recording")

	// Each keeps its old server until the new one is ready.
	for _, l := range class {
		l.say("reset")
	}
	for _, l := range class {
		l.takeSteps(l.until("ready"))
	}
	class[0].Close()
	late.takeSteps(late.until("ready"))
}

func TestVerifyMakesDoWithFewSegments(t *testing.T) {
	for _, count := range []int{2, 32} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			user := withSegments(t, count)
			kinds := []string{holds, withStandby, withClaim, withRestart, withStandby}
			files := max(count, 2*len(kinds))
			for i := range files {
				write(filepath.Join(user.dir, fmt.Sprintf("%02d.md", i)), kinds[i%len(kinds)])
			}
			user.run(released(), "verify", ".").expect(t, 0, fmt.Sprintf("\n%d passed, 0 failed\n", files))
		})
	}
}
