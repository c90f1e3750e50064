package sandbox

import (
	"io/fs"
	"path/filepath"
	"time"
)

const (
	// MeasureEvery is in running time, since only a running statement can fill the disk.
	MeasureEvery = 100 * time.Millisecond
	// On a crowded machine every statement runs long, and measuring them all would crowd it further.
	// So a pool's sandboxes take turns, and each goes out of turn after longestUnmeasured.
	measuresPerSecond = 20
	longestUnmeasured = 2 * time.Second
)

// DiskMeter measures a sandbox's folder after each stretch of running time.
type DiskMeter struct{ unmeasured time.Duration }

// IsOverQuota adds to the running time, and is true if a measure was due and found the folder too large.
func (m *DiskMeter) IsOverQuota(s *Sandbox, ran time.Duration) bool {
	m.unmeasured += ran
	if m.unmeasured < MeasureEvery || !s.Limits.AreSet() {
		return false
	}
	if !s.measures.Allow() && m.unmeasured < longestUnmeasured {
		return false
	}
	m.unmeasured = 0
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
