package ragmeter

import (
	"context"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// Compare tells whether ended tasks beat a baseline. It gives one comparison for each candidate, with all
// of its regressions unless the request limits them, however many responses that takes.
func (c *Client) Compare(ctx context.Context, request *pb.CompareEvaluationsRequest) ([]*pb.Comparison, error) {
	response, err := call(ctx, c, c.evaluations.CompareEvaluations, copyOf(request), c.retryFor)
	if err != nil {
		return nil, err
	}
	for _, comparison := range response.GetComparisons() {
		if err := c.addRegressions(ctx, request, comparison); err != nil {
			return nil, err
		}
	}
	return response.GetComparisons(), nil
}

func (c *Client) addRegressions(ctx context.Context, request *pb.CompareEvaluationsRequest, to *pb.Comparison) error {
	wanted := to.GetRegressionCount() - request.GetRegressionOffset()
	if limit := request.GetRegressionLimit(); limit > 0 {
		wanted = min(wanted, limit)
	}
	rest := copyOf(request)
	rest.CandidateTaskIds = []string{to.GetCandidate().GetTaskId()}
	for listed := int32(len(to.Regressions)); listed < wanted; listed = int32(len(to.Regressions)) {
		rest.RegressionOffset, rest.RegressionLimit = request.GetRegressionOffset()+listed, wanted-listed
		response, err := call(ctx, c, c.evaluations.CompareEvaluations, rest, c.retryFor)
		if err != nil {
			return err
		}
		more := response.GetComparisons()
		if len(more) == 0 || len(more[0].Regressions) == 0 {
			break
		}
		to.Regressions = append(to.Regressions, more[0].Regressions...)
	}
	return nil
}

// Diagnose counts the pairs that each stage failed, and lists the worst questions: 10 if worstLimit is 0.
func (h *Handle) Diagnose(ctx context.Context, worstLimit int32) (*pb.Diagnosis, error) {
	c, request := h.client, &pb.DiagnoseEvaluationRequest{TaskId: h.id, WorstLimit: worstLimit}
	response, err := call(ctx, c, c.evaluations.DiagnoseEvaluation, request, c.retryFor)
	return response.GetDiagnosis(), err
}
