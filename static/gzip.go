package static

import (
	"bytes"
	"compress/gzip"
	"sync"
)

var gzipped sync.Map

// Gzipped gives one of Files at the best compression, which is worth its time since it is done once.
func Gzipped(name string) []byte {
	compress, _ := gzipped.LoadOrStore(name, sync.OnceValue(func() []byte {
		// Nothing here can fail: the file is embedded, and the output goes to memory.
		var out bytes.Buffer
		data, _ := Files.ReadFile(name)
		writer, _ := gzip.NewWriterLevel(&out, gzip.BestCompression)
		_, _ = writer.Write(data)
		_ = writer.Close()
		return out.Bytes()
	}))
	return compress.(func() []byte)()
}
