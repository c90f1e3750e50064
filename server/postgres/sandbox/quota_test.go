package sandbox

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

func TestDiskIsMeasuredInTurnAndOutOfTurnWhenOverdue(t *testing.T) {
	const turns = 2
	full := &Sandbox{Limits: Limits{DiskMiB: 1}, folder: t.TempDir(), measures: rate.NewLimiter(0, turns)}
	must(0, os.WriteFile(filepath.Join(full.folder, "table"), make([]byte, 2<<20), 0o600))
	var meter DiskMeter
	if meter.IsOverQuota(full, MeasureEvery-1, MeasureEvery-1) {
		t.Error("measured before it was due")
	}
	if meter.IsOverQuota(full, MeasureEvery, 0) {
		t.Error("measured although it has only waited")
	}
	if !meter.IsOverQuota(full, 1, 1) {
		t.Error("not measured in its turn")
	}
	if !meter.IsOverQuota(full, measureSleepersEvery, 0) {
		t.Error("not measured after a long sleep")
	}
	if meter.IsOverQuota(full, time.Hour, longestUnmeasured-1) {
		t.Error("measured with no turn left")
	}
	if !meter.IsOverQuota(full, 1, 1) {
		t.Error("not measured when overdue")
	}
}
