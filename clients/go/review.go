package ragmeter

import (
	"context"
	"io"
	"iter"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// Overview gives the figures of one task, or of a baseline and its candidates.
func (c *Client) Overview(ctx context.Context, request *pb.GetOverviewRequest) (*pb.Overview, error) {
	response, err := call(ctx, c, c.review.GetOverview, copyOf(request), c.retryFor)
	return response.GetOverview(), err
}

// Questions yields the questions that pass the request's filters, worst first by default.
func (c *Client) Questions(ctx context.Context, filter *pb.ListQuestionsRequest) iter.Seq2[*pb.QuestionRow, error] {
	return pages(func(token string) ([]*pb.QuestionRow, string, error) {
		request := copyOf(filter)
		request.PageSize, request.PageToken = pageSize, token
		page, err := call(ctx, c, c.review.ListQuestions, request, c.retryFor)
		return page.GetRows(), page.GetNextPageToken(), err
	})
}

// Question gives one question with its answers and chunks.
func (c *Client) Question(ctx context.Context, request *pb.GetQuestionRequest) (*pb.QuestionDetail, error) {
	response, err := call(ctx, c, c.review.GetQuestion, copyOf(request), c.retryFor)
	return response.GetDetail(), err
}

// Correct saves a correction to a question's ground truth. It fills in TaskId.
// The result is nil if the question is now as the dataset has it.
func (h *Handle) Correct(ctx context.Context, request *pb.CorrectQuestionRequest) (*pb.Correction, error) {
	c := h.client
	request = copyOf(request)
	request.TaskId = h.id
	response, err := call(ctx, c, c.review.CorrectQuestion, request, c.retryFor)
	return response.GetCorrection(), err
}

// Corrections yields the corrections to the task's dataset, by question id.
func (h *Handle) Corrections(ctx context.Context) iter.Seq2[*pb.Correction, error] {
	c := h.client
	return pages(func(token string) ([]*pb.Correction, string, error) {
		request := &pb.ListCorrectionsRequest{TaskId: h.id, PageSize: pageSize, PageToken: token}
		page, err := call(ctx, c, c.review.ListCorrections, request, c.retryFor)
		return page.GetCorrections(), page.GetNextPageToken(), err
	})
}

// ApplyCorrections makes the next version of the tasks' dataset, and starts their rescores against it.
func (c *Client) ApplyCorrections(
	ctx context.Context, request *pb.ApplyCorrectionsRequest,
) (*pb.Dataset, []*Handle, error) {
	response, err := call(ctx, c, c.review.ApplyCorrections, copyOf(request), c.retryFor)
	var rescores []*Handle
	for _, task := range response.GetTasks() {
		rescores = append(rescores, c.Handle(task.GetId()))
	}
	return response.GetDataset(), rescores, err
}

// ExportDataset writes a dataset's questions as "xlsx" or "csv".
func (c *Client) ExportDataset(ctx context.Context, id, format string, to io.Writer) error {
	request := &pb.ExportDatasetRequest{DatasetId: id, Format: format}
	return download(ctx, c, c.datasets.ExportDataset, request, to)
}
