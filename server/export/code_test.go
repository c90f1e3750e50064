package export

import (
	"slices"
	"testing"
)

func TestAFingerprintIgnoresOnlyPadding(t *testing.T) {
	want := fingerprint("A> SELECT 1; -- one\nB> SELECT 2;")
	for code, isSame := range map[string]bool{
		"\n  A>\tSELECT  1; -- one \r\n\nB>\u00a0SELECT 2;\n": true,
		"A> SELECT 1; -- one B> SELECT 2;":                    false,
		"A> SELECT1; -- one\nB> SELECT 2;":                    false,
	} {
		if (fingerprint(code) == want) != isSame {
			t.Errorf("%q: same should be %t", code, isSame)
		}
	}
}

func TestCodeIsFoundInContainers(t *testing.T) {
	code := findCode(
		"> ```lockstep\n> A> SELECT 1\n> > 0;\n> ```\n\n- ~~~\n  listed\n  ~~~\n\n!!! note\n    ```sql\n    noted\n    ```\n\n" +
			"    indented\n\nEnd.\n\n    alone\n",
	)
	if code.take(1) != fingerprint("A> SELECT 1\n> 0;") {
		t.Error("the quote's marks are taken for code")
	}
	for _, text := range []string{"listed", "noted", "indented", "alone"} {
		if !slices.Contains(code.rest(), fingerprint(text)) {
			t.Errorf("%q is not found", text)
		}
	}
}

func TestADirectiveIsNoCodeAndATitleIsNoKind(t *testing.T) {
	code := findCode("````{note}\n```sql title=\"setup\"\ninside\n```\n````\n\n```{.lockstep .setup}\nafter\n```\n")
	if want := slices.Sorted(slices.Values([]string{fingerprint("inside"), fingerprint("after")})); !slices.Equal(code.rest(), want) {
		t.Errorf("got %v, want %v", code.rest(), want)
	}
	if code.isSetup(2) || !code.isSetup(7) {
		t.Error("the wrong block is taken for the setup")
	}
}
