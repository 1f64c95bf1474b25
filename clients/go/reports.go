package ragmeter

import (
	"context"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// Gate checks the task's means against minimums or a baseline. It fills in TaskId.
// A missed limit is a result and not an error, so check Gate.Result.
func (h *Handle) Gate(ctx context.Context, request *pb.GateEvaluationRequest) (*pb.Gate, error) {
	c := h.client
	request = copyOf(request)
	request.TaskId = h.id
	response, err := call(ctx, c, c.evaluations.GateEvaluation, request, c.retryFor)
	return response.GetGate(), err
}

// Export writes a row for each pair, as "jsonl", "csv", "xlsx", "parquet", "trec" or "qrels".
func (h *Handle) Export(ctx context.Context, format string, to io.Writer) error {
	request := &pb.ExportEvaluationRequest{TaskId: h.id, Format: format}
	return download(ctx, h.client, h.client.evaluations.ExportEvaluation, request, to)
}

// Report writes a report on a task, a comparison or a sweep.
func (c *Client) Report(ctx context.Context, request *pb.ReportEvaluationsRequest, to io.Writer) error {
	return download(ctx, c, c.evaluations.ReportEvaluations, copyOf(request), to)
}

// download writes the content of each response. It starts over only while it has written none.
func download[Request proto.Message, Response any](
	ctx context.Context,
	c *Client,
	open func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error),
	request Request,
	to io.Writer,
) error {
	ctx, cancel := withDefaultTimeout(ctx, c.uploadTimeout)
	defer cancel()
	for retry := (retrier{client: c, patience: c.retryFor}); ; {
		var ofWriter error
		failure := receive(ctx, c, open, request, func(response *Response) bool {
			retry = retrier{client: c, patience: once}
			_, ofWriter = to.Write(any(response).(interface{ GetContent() []byte }).GetContent())
			return ofWriter == nil
		})
		if failure == nil {
			return ofWriter
		}
		if err := retry.after(ctx, failure); err != nil {
			return err
		}
	}
}
