package sandbox

import (
	"io/fs"
	"path/filepath"
	"time"
)

const (
	// MeasureEvery is in processor time, which it takes to fill the disk.
	MeasureEvery = 100 * time.Millisecond
	// measureSleepersEvery is in running time, for a statement that has filled the disk in less.
	measureSleepersEvery = time.Second
	// Measuring many busy sandboxes would crowd the machine further.
	// So a pool's sandboxes take turns, and each goes out of turn once it has worked for longestUnmeasured.
	measuresPerSecond = 20
	longestUnmeasured = 2 * time.Second
)

// DiskMeter measures a sandbox's folder after each stretch of work.
type DiskMeter struct{ ran, worked time.Duration }

// IsOverQuota adds a stretch of running time and the part of it that was work.
// It is true if a measure was due and found the folder too large.
func (m *DiskMeter) IsOverQuota(s *Sandbox, ran, worked time.Duration) bool {
	if !s.Limits.AreSet() {
		return false
	}
	m.ran, m.worked = m.ran+ran, m.worked+worked
	isDue := m.worked >= MeasureEvery || m.ran >= measureSleepersEvery
	if !isDue || m.worked < longestUnmeasured && !s.measures.Allow() {
		return false
	}
	*m = DiskMeter{}
	limit := int64(s.Limits.DiskMiB) << 20
	return folderBytes(s.folder) > limit || s.Standby != nil && folderBytes(s.Standby.folder) > limit
}

// folderBytes takes about a millisecond on a new sandbox.
func folderBytes(folder string) (total int64) {
	// An empty file costs an inode, and so counts too.
	const leastFileBytes = 4096
	_ = filepath.WalkDir(folder, func(_ string, item fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // files come and go as we walk
		}
		if info, err := item.Info(); err == nil {
			total += max(info.Size(), leastFileBytes)
		}
		return nil
	})
	return total
}
