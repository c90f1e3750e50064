package httpd

import (
	"errors"
	"net/http"

	"lockstep/server/format/scenario"
	"lockstep/server/httpd/monitor"
	"lockstep/server/protocol"
	"lockstep/server/room"
	"lockstep/server/site/lesson"
)

// A cookie that is set without a path belongs to /r/CODE alone, under any base path.
const (
	trainerCookie = "lockstep_trainer"
	learnerCookie = "lockstep_seat"
	// cookieSeconds is as long as browsers allow, since a room that is in use does not expire.
	cookieSeconds = 400 * 24 * 60 * 60
	maxFormBytes  = 4 << 10
)

var (
	errGuessing   = room.Refusal("too many wrong codes have come from your network; wait a few seconds, or use the room's link")
	errNotTrainer = room.Refusal("only the trainer can do this")
)

// roomHandler answers a request to a room's API. roomAPI writes its error.
type roomHandler func(http.ResponseWriter, *http.Request) error

func roomAPI(handle roomHandler) http.HandlerFunc {
	return uncached(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if r.ParseForm() != nil {
			refuse(w, room.Refusal("this form is too long, or cannot be read"))
		} else if err := handle(w, r); err != nil {
			refuse(w, err)
		}
	})
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	switch _, isRefusal := errors.AsType[room.Refusal](err); {
	case errors.Is(err, room.ErrNoRoom):
		status = http.StatusNotFound
	case errors.Is(err, errGuessing):
		status = http.StatusTooManyRequests
	case errors.Is(err, errNotTrainer):
		status = http.StatusForbidden
	case !isRefusal:
		status, err = http.StatusInternalServerError, room.ErrNotStored
	}
	writeJSON(w, status, map[string]string{"message": err.Error()})
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// grant answers with a cookie that holds the secret.
func (s *Server) grant(w http.ResponseWriter, r *http.Request, name, secret string) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: secret, MaxAge: cookieSeconds, HttpOnly: true, Secure: s.isOverHTTPS(r), SameSite: http.SameSiteLaxMode,
	})
	writeJSON(w, http.StatusOK, struct{}{})
}

// roomAccess is a room, and who a request's cookies say that its sender is.
type roomAccess struct {
	*room.Room
	trainer, learner     room.Visitor
	isTrainer, isLearner bool
}

// findRoom counts a wrong code against the client. A request with one of the room's secrets is never held up.
func (s *Server) findRoom(r *http.Request) (v roomAccess, err error) {
	code, client := r.PathValue("code"), s.clientOf(r)
	v.Room, err = s.rooms.Find(code)
	if err == nil {
		v.trainer, v.isTrainer = v.AsTrainer(cookieOf(r, trainerCookie))
		v.learner, v.isLearner = v.AsLearner(cookieOf(r, learnerCookie))
		if v.isTrainer || v.isLearner || v.IsInvite(r.FormValue("k")) {
			s.guesses.Vouch(client, code)
		}
	}
	if !s.guesses.Try(client, code, !errors.Is(err, room.ErrNoRoom)) {
		s.monitor.Count(monitor.Guesses)
		return v, errGuessing
	}
	return v, err
}

func (s *Server) inRoom(handle func(http.ResponseWriter, *http.Request, roomAccess) error) roomHandler {
	return func(w http.ResponseWriter, r *http.Request) error {
		v, err := s.findRoom(r)
		if err != nil {
			return err
		}
		return handle(w, r, v)
	}
}

// openRoom takes its code from the address, so that a proxy sends it to the replica that will hold the room.
func (s *Server) openRoom(w http.ResponseWriter, r *http.Request) error {
	// It would tell a code that is in use from one that is not, so it counts as a guess.
	if !s.guesses.Try(s.clientOf(r), "", false) {
		s.monitor.Count(monitor.Guesses)
		return errGuessing
	}
	secret, err := s.rooms.Open(r.PathValue("code"), r.FormValue("agenda"))
	if err != nil {
		return err
	}
	s.grant(w, r, trainerCookie, secret)
	return nil
}

func (s *Server) joinRoom(w http.ResponseWriter, r *http.Request, v roomAccess) (err error) {
	secret := cookieOf(r, learnerCookie)
	if !v.isLearner {
		secret, err = v.Join(r.FormValue("nickname"))
	}
	if err == nil {
		s.grant(w, r, learnerCookie, secret)
	}
	return err
}

// claimRoom lets the trainer go on in another browser.
func (s *Server) claimRoom(w http.ResponseWriter, r *http.Request, v roomAccess) error {
	if _, isRight := v.AsTrainer(r.PostFormValue("secret")); !isRight {
		return errNotTrainer
	}
	s.grant(w, r, trainerCookie, r.PostFormValue("secret"))
	return nil
}

// Who is what a request's cookies make its sender, and where others reach this server.
type Who struct {
	IsLearner bool   `json:"learner"`
	PublicURL string `json:"public_url"`
	IsTrainer bool   `json:"trainer"`
}

func (s *Server) serveWho(w http.ResponseWriter, _ *http.Request, v roomAccess) error {
	writeJSON(w, http.StatusOK, Who{IsTrainer: v.isTrainer, IsLearner: v.isLearner, PublicURL: s.options.PublicURL})
	return nil
}

func serveSecret(w http.ResponseWriter, r *http.Request, v roomAccess) error {
	if !v.isTrainer {
		return errNotTrainer
	}
	writeJSON(w, http.StatusOK, map[string]string{"secret": cookieOf(r, trainerCookie)})
	return nil
}

func serveResults(w http.ResponseWriter, _ *http.Request, v roomAccess) error {
	if !v.isTrainer {
		return errNotTrainer
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="lockstep-`+v.Code+`.csv"`)
	_ = v.WriteCSV(w) // a client that has gone needs no answer
	return nil
}

func (s *Server) findSubject(subject protocol.Subject) (*scenario.Scenario, *lesson.Lesson) {
	c := s.snapshot.Load().Course
	entry := c.Library.Find(subject.Scenario)
	if entry.Part(subject.Part) == nil {
		return nil, nil
	}
	return entry.Part(subject.Part), s.lessonOf(c, entry, subject.Part)
}
