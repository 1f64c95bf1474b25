package ragmeter

import (
	"context"
	"iter"
	"time"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// An Event is one step of a task: a stored pair, a change of state, or a heartbeat.
type Event = pb.WatchEvaluationResponse

// A Handle is a task on the server. It holds nothing but the id, so [Client.Handle] rebuilds it anywhere.
type Handle struct {
	client *Client
	id     string
}

// ID is the task's id.
func (h *Handle) ID() string { return h.id }

// Result gives the state and the means so far.
func (h *Handle) Result(ctx context.Context) (*pb.Evaluation, error) {
	return h.result(ctx, h.client.retryFor)
}

// Wait returns once the task has ended, however it did, or nobody runs it (Task.Interrupted).
// A failed task is a result and not an error, so check Task.Status.
func (h *Handle) Wait(ctx context.Context) (*pb.Evaluation, error) {
	started := time.Now()
	for patience := h.client.retryFor; ; patience = h.client.reconnectFor {
		evaluation, err := h.result(ctx, patience)
		if err != nil {
			return nil, err
		}
		task := evaluation.GetTask()
		unfinished := task.GetStatus() == pb.Status_STATUS_PENDING || task.GetStatus() == pb.Status_STATUS_RUNNING
		if !unfinished || task.GetInterrupted() {
			return evaluation, nil
		}
		if !sleep(ctx, min(30*time.Millisecond+time.Since(started)/30, 500*time.Millisecond)) {
			return nil, contextFailure(ctx)
		}
	}
}

// Watch yields each event after the given sequence once, across broken connections and restarts of the
// server, until the task ends. Sequence 0 is the start. An error is the last thing that it yields.
func (h *Handle) Watch(ctx context.Context, afterSequence int32) iter.Seq2[*Event, error] {
	c := h.client
	return func(yield func(*Event, error) bool) {
		after, retry := afterSequence, retrier{client: c, patience: c.retryFor}
		for {
			request := &pb.WatchEvaluationRequest{TaskId: h.id, AfterSequence: after}
			failure := receive(ctx, c, c.evaluations.WatchEvaluation, request, func(event *Event) bool {
				after, retry = event.GetSequence(), retrier{client: c, patience: c.reconnectFor}
				return yield(event, nil)
			})
			if failure == nil {
				return
			}
			if err := retry.after(ctx, failure); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// Pairs yields the stored results in dataset order, with the retrieved texts if includeContexts is set.
func (h *Handle) Pairs(ctx context.Context, includeContexts bool) iter.Seq2[*pb.PairResult, error] {
	c := h.client
	return pages(func(token string) ([]*pb.PairResult, string, error) {
		request := &pb.ListPairResultsRequest{
			TaskId: h.id, PageSize: pageSize, PageToken: token, IncludeContexts: includeContexts,
		}
		page, err := call(ctx, c, c.evaluations.ListPairResults, request, c.retryFor)
		return page.GetPairs(), page.GetNextPageToken(), err
	})
}

// Cancel stops the task, which keeps its results and cleans up.
func (h *Handle) Cancel(ctx context.Context) (*pb.Task, error) {
	c, request := h.client, &pb.CancelEvaluationRequest{TaskId: h.id}
	response, err := call(ctx, c, c.evaluations.CancelEvaluation, request, c.retryFor)
	return response.GetTask(), err
}

// Resume continues the task with the pairs that have no good result.
func (h *Handle) Resume(ctx context.Context) (*pb.Task, error) {
	c, request := h.client, &pb.ResumeEvaluationRequest{TaskId: h.id}
	response, err := call(ctx, c, c.evaluations.ResumeEvaluation, request, once)
	return response.GetTask(), err
}

// Delete deletes a task that is not running, with its results.
func (h *Handle) Delete(ctx context.Context) error {
	c, request := h.client, &pb.DeleteEvaluationRequest{TaskId: h.id}
	_, err := call(ctx, c, c.evaluations.DeleteEvaluation, request, once)
	return err
}

// Rescore starts a new task that scores this one's outputs with other metrics, or against a corrected
// dataset. It fills in TaskId.
func (h *Handle) Rescore(ctx context.Context, request *pb.RescoreEvaluationRequest) (*Handle, error) {
	c := h.client
	request = copyOf(request)
	request.TaskId, request.RequestId = h.id, requestID(request.RequestId)
	return c.started(call(ctx, c, c.evaluations.RescoreEvaluation, request, c.retryFor))
}

func (h *Handle) result(ctx context.Context, patience time.Duration) (*pb.Evaluation, error) {
	c := h.client
	r, err := call(ctx, c, c.evaluations.EvaluationResult, &pb.EvaluationResultRequest{TaskId: h.id}, patience)
	if err != nil {
		return nil, err
	}
	return &pb.Evaluation{
		Task: r.Task, Params: r.Params, Metric: r.Metric, Scored: r.Scored, Summary: r.Summary, Signature: r.Signature,
	}, nil
}
