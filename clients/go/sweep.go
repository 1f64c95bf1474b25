package ragmeter

import (
	"context"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// A SweepHandle is a sweep on the server. It holds nothing but the id, so [Client.SweepHandle] rebuilds it.
type SweepHandle struct {
	client *Client
	id     string
}

// Sweep starts a task for each combination of some settings. They run on whether or not a caller waits.
func (c *Client) Sweep(ctx context.Context, request *pb.StartSweepRequest) (*SweepHandle, error) {
	request = copyOf(request)
	request.RequestId = requestID(request.RequestId)
	response, err := call(ctx, c, c.evaluations.StartSweep, request, c.retryFor)
	if err != nil {
		return nil, err
	}
	return c.SweepHandle(response.GetSweep().GetId()), nil
}

// SweepHandle refers to a sweep by its id, without a call.
func (c *Client) SweepHandle(sweepID string) *SweepHandle {
	return &SweepHandle{client: c, id: sweepID}
}

// ID is the sweep's id.
func (s *SweepHandle) ID() string { return s.id }

// Result gives the state and, once all tasks have ended, the ranking and the comparisons.
func (s *SweepHandle) Result(ctx context.Context) (*pb.Sweep, error) {
	return s.get(ctx, false)
}

// Wait returns once every task has ended, however it did, or nobody runs them (Sweep.Interrupted).
func (s *SweepHandle) Wait(ctx context.Context) (*pb.Sweep, error) {
	state, err := s.get(ctx, true)
	if err != nil {
		return nil, err
	}
	for _, taskID := range state.GetTaskIds() {
		if _, err := s.client.Handle(taskID).Wait(ctx); err != nil {
			return nil, err
		}
	}
	return s.Result(ctx)
}

// Cancel stops all tasks of the sweep.
func (s *SweepHandle) Cancel(ctx context.Context) (*pb.Sweep, error) {
	c := s.client
	response, err := call(ctx, c, c.evaluations.CancelSweep, &pb.CancelSweepRequest{SweepId: s.id}, c.retryFor)
	return response.GetSweep(), err
}

func (s *SweepHandle) get(ctx context.Context, stateOnly bool) (*pb.Sweep, error) {
	c, request := s.client, &pb.GetSweepRequest{SweepId: s.id, StateOnly: stateOnly}
	response, err := call(ctx, c, c.evaluations.GetSweep, request, c.retryFor)
	return response.GetSweep(), err
}
