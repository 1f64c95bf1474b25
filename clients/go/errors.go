package ragmeter

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const reasonKey = "ragmeter-reason"

// A Reason is the server's stable name for the cause of an error. Test for one with
// errors.Is(err, ragmeter.ReasonTaskNotFound).
type Reason string

func (r Reason) Error() string { return string(r) }

// An Error is a call that failed.
type Error struct {
	Code codes.Code
	// Reason is empty when no Ragmeter server replied.
	Reason Reason
	// Message is for people, and may change between releases.
	Message string
}

func (e *Error) Error() string { return "ragmeter: " + e.Message }

// Is matches the error's [Reason], and [context.Canceled] or [context.DeadlineExceeded] by its code.
func (e *Error) Is(target error) bool {
	return (e.Reason != "" && target == e.Reason) ||
		(e.Code == codes.Canceled && target == context.Canceled) ||
		(e.Code == codes.DeadlineExceeded && target == context.DeadlineExceeded)
}

// GRPCStatus makes [status.Code] and [status.FromError] work.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

// mayPass tells a dying server, or a proxy before it, from a server's real answer.
func (e *Error) mayPass() bool {
	switch e.Code {
	case codes.Unavailable, codes.Canceled, codes.Internal, codes.Unknown:
		return e.Reason == "" || e.Reason == ReasonShuttingDown
	default:
		return false
	}
}

func (c *Client) failure(err error, trailer metadata.MD) *Error {
	if err == nil {
		return nil
	}
	s := status.Convert(err)
	e := &Error{Code: s.Code(), Message: s.Message()}
	if reasons := trailer.Get(reasonKey); len(reasons) > 0 {
		e.Reason = Reason(reasons[0])
	} else if e.Code == codes.Unavailable {
		e.Message = fmt.Sprintf(
			"cannot reach %s; check the address, TLS, and that it is running (%s)", c.address, e.Message)
	}
	return e
}

func contextFailure(ctx context.Context) *Error {
	return &Error{Code: status.FromContextError(ctx.Err()).Code(), Message: ctx.Err().Error()}
}

func unsendable(what string, err error) *Error {
	return &Error{Code: codes.InvalidArgument, Message: fmt.Sprintf("cannot send %s: %v", what, err)}
}
