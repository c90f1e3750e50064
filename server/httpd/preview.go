package httpd

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"lockstep/server/protocol"
	courses "lockstep/server/site/course"
	"lockstep/server/site/folder"
	"lockstep/server/site/library"
	"lockstep/web"
)

// imagePolicy keeps an SVG that is opened by itself from running anything.
const imagePolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox"

// preview lets a page follow the saves in a watched folder, and is nil for any other.
// own or page is what the page shows. Both may be nil.
func (s *Server) preview(files *snapshot, own *library.Entry, page *courses.Page) *web.Preview {
	if !files.IsWatched() {
		return nil
	}
	preview := &web.Preview{State: s.previewState(files), Version: files.Stamp.Text, Images: files.Stamp.Images}
	if own != nil {
		// Reloading interrupts a run, so a scenario's page follows only its own file and what that includes.
		preview.Version, preview.File = versionOf(own), own.Name()
	} else if page != nil {
		preview.File = page.File
	}
	for _, fault := range files.Faults {
		// The page of a file that cannot be read shows that itself.
		if own == nil || own.Err == nil || fault.Path != own.Path {
			preview.Findings = append(preview.Findings, web.Finding{Fault: fault})
		}
	}
	preview.Findings = append(preview.Findings, s.failures(files)...)
	return preview
}

func versionOf(entry *library.Entry) string {
	hash := sha256.New()
	if entry.File != nil {
		fmt.Fprint(hash, entry.File.Version())
	} else {
		for _, fault := range entry.Faults() {
			fmt.Fprint(hash, fault, fault.Excerpt)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// failures are the scenarios that are so far known to fail.
func (s *Server) failures(files *snapshot) (all []web.Finding) {
	for _, entry := range files.Course.Library.Entries() {
		for part := 1; entry.Part(part) != nil; part++ {
			if failure := s.verdicts.Known(entry, part).Failure; failure != nil {
				fault := entry.FaultAt(failure.Line, failure.Message)
				all = append(all, web.Finding{Fault: fault, Diff: failure.Diff, Detail: failure.Detail})
			}
		}
	}
	return all
}

// previewState changes whenever some page's preview would.
func (s *Server) previewState(files *snapshot) string {
	return fmt.Sprintf("%s-%s-%d", files.Stamp.Text, files.Stamp.Images, len(s.failures(files)))
}

// sendFolderChanges uses a socket, since an open request would take one of a browser's six connections for each tab.
func (s *Server) sendFolderChanges(ctx context.Context, on socket) error {
	for {
		files := s.snapshot.Load()
		failed := s.verdicts.NextFailure()
		on.send(protocol.Folder{State: s.previewState(files)})
		select {
		case <-files.current.Done():
		case <-failed:
		case <-on.ops:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Server) serveImage(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	image, err := s.snapshot.Load().Course.Library.OpenImage(name)
	if err != nil {
		s.serveNotFound(w, r)
		return
	}
	defer image.Close()
	info, err := image.Stat()
	if err != nil {
		s.serveNotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", library.ImageType(name))
	w.Header().Set("Content-Security-Policy", imagePolicy)
	w.Header().Set("ETag", `"`+folder.Version(info)+`"`)
	http.ServeContent(w, r, name, info.ModTime(), image)
}
