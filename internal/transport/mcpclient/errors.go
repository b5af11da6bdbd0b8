package mcpclient

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// Failure says why a server cannot be used.
type Failure struct {
	// Reason holds no address or secret, so a model may read it.
	Reason string
	// Detail is for the operator.
	Detail string
	// NeedsLogin is set by an Authorizer that only a person can help.
	NeedsLogin bool
}

func (f *Failure) Error() string { return f.Reason }

// LostError reports a request that got no answer.
type LostError struct {
	// Sent is set if the request may have reached the server's tool.
	Sent bool
	// Unstarted is set on proof that it did not. With neither, the server has
	// turned it away, which is a failure but no ground for sending an effect again.
	Unstarted bool
	// Spent is set if the session is of no further use.
	Spent bool
	Cause error
}

func (e *LostError) Error() string { return fmt.Sprint(e.Cause) }
func (e *LostError) Unwrap() error { return e.Cause }

// Words returns what the server said in place of an answer, if anything.
func (e *LostError) Words() string {
	if status, ok := errors.AsType[*statusError](e); ok {
		return status.words
	}
	if stray, ok := errors.AsType[strayError](e); ok {
		return stray.Detail
	}
	return ""
}

// strayError is an error without an ID, which may or may not be a request's answer.
type strayError struct{ *Failure }

func (e strayError) Unwrap() error { return e.Failure }

var errEnded = errors.New("the session has ended")

// statusError is an HTTP status other than success.
type statusError struct {
	code  int
	words string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("it answered with HTTP %d %s", e.code, http.StatusText(e.code))
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
}

// Explain says why a request was lost, or with nil why the session ended.
func (s *Session) Explain(err error) *Failure {
	if s.process != nil {
		if failure := s.process.explain(); failure != nil {
			return failure
		}
	}
	var (
		failure     *Failure
		status      *statusError
		certificate *tls.CertificateVerificationError
		network     *net.OpError
	)
	switch {
	case errors.As(err, &failure) && failure.Detail == "" && errors.As(err, &status):
		return &Failure{failure.Reason, status.words, failure.NeedsLogin}
	case errors.As(err, &failure):
		return failure
	case errors.As(err, &status):
		return &Failure{Reason: status.Error(), Detail: status.words}
	case errors.As(err, &certificate):
		return &Failure{Reason: "its TLS certificate is not trusted", Detail: certificate.Error()}
	case errors.As(err, new(tls.RecordHeaderError)):
		return &Failure{Reason: "it does not speak TLS; try http:// in its URL"}
	case errors.As(err, &network) && network.Op == "dial":
		return &Failure{Reason: "it cannot be reached", Detail: network.Error()}
	case err != nil:
		return &Failure{Reason: "the connection to it was lost", Detail: err.Error()}
	}
	return &Failure{Reason: "the connection to it was lost"}
}

// explainSilence adds what a server did say to the reason why it was given up.
func (s *Session) explainSilence(reason string) *Failure {
	if words := s.rpc.lastStray(); words != "" {
		return &Failure{Reason: reason + ", and sent an error that names no request", Detail: words}
	}
	if s.process == nil {
		return &Failure{Reason: reason}
	}
	if noise := s.process.noise.String(); noise != "" {
		return &Failure{Reason: reason + ", and wrote text to stdout that is not MCP", Detail: noise + "\n" + s.process.stderr.String()}
	}
	return &Failure{Reason: reason, Detail: s.process.stderr.String()}
}
