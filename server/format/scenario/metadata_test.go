package scenario

import (
	"fmt"
	"strings"
	"testing"
)

const twoSessions = "'''lockstep\nA> SELECT 1;\nB> SELECT 2;\n'''\n"

func TestTOMLFrontMatterIsReadLikeYAML(t *testing.T) {
	for _, ours := range []string{
		"[lockstep]\nrequires = 15\nmay_crash = ['A']\nsessions = {B = 'Second', A = 'First'}",
		"lockstep.sessions.B = 'Second'\nlockstep.requires = 15\nlockstep.sessions.A = 'First'\nlockstep.may_crash = ['A']",
	} {
		file := mustParse(t, markdown("+++\ntitle = 'The \"last\" lamp'\ndate = 2024-02-02\n"+ours+"\n[params]\ntitle = 'No'\n+++\n"+twoSessions))
		s := file.Scenarios[0]
		got := fmt.Sprintln(file.Title, s.Requires, s.MayCrash, s.Sessions[0].Label, s.Sessions[1].Label)
		if want := "The \"last\" lamp 15 [A] Second First\n"; got != want {
			t.Errorf("%q gives %q, want %q", ours, got, want)
		}
	}
}

func TestFaultsInTOMLFrontMatter(t *testing.T) {
	for front, want := range map[string]string{
		"title = 'x'\n[lockstep]\n\nrequirs = 15":                `5: unknown key "requirs"`,
		"title = 'x'\nmay_crash = ['A']":                         "3: may_crash belongs under lockstep",
		"[lockstep]\nrequires = = 15":                            "3: the front matter is not valid TOML",
		"[lockstep]\n" + strings.Repeat("a.", 50_000) + "a = 15": "1: the front matter is not valid TOML (it is larger than 64 KiB)",
	} {
		if _, fault := Parse(markdown("+++\n" + front + "\n+++\n" + twoSessions)); fault == nil || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%.60q\n got %v\nwant %s", front, fault, want)
		}
	}
	mustParse(t, markdown("+++\nonly = = the generator's\n+++\n"+twoSessions))
}
