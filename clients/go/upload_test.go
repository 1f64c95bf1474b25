package ragmeter_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

var longText = strings.Repeat("word ", 180_000)

func failingSourceStoresNothing(t *testing.T, s *server) {
	client, broken := s.client(), errors.New("the disk failed")
	before := len(must(collect(client.Datasets(ctx))))
	for _, pause := range []time.Duration{0, 0, 0, 300 * time.Millisecond} {
		questions := func(yield func(*pb.Question, error) bool) {
			for n := range 4 {
				if !yield(&pb.Question{Id: fmt.Sprint(n), Text: longText}, nil) {
					return
				}
			}
			time.Sleep(pause)
			yield(nil, broken)
		}
		_, err := client.Upload(ctx, ragmeter.Upload{Questions: ragmeter.FromSeq(questions)})
		equal(t, errors.Is(err, broken), true)
	}
	garbled := ragmeter.FromSlice([]*pb.Question{question(1), {Id: "q2", Text: "\xff"}})
	_, err := client.Upload(ctx, ragmeter.Upload{Questions: garbled})
	refused(t, err, codes.InvalidArgument, "")
	equal(t, strings.Contains(err.Error(), "question number 2"), true)

	time.Sleep(500 * time.Millisecond)
	equal(t, len(must(collect(client.Datasets(ctx)))), before)
}

func largeUpload(t *testing.T, s *server) {
	passages := func(yield func(*pb.Passage, error) bool) {
		reused := &pb.Passage{}
		for n := range 40 {
			if reused.Id, reused.Text = fmt.Sprint("p", n), longText[:300_000]; !yield(reused, nil) {
				return
			}
		}
	}
	client, questions := s.client(), ragmeter.FromSlice([]*pb.Question{question(0)})
	dataset := must(client.Upload(ctx, ragmeter.Upload{
		Name: "large", Passages: ragmeter.FromSeq(passages), Questions: questions,
	}))
	equal(t, dataset.GetPassages(), 40)
	equal(t, dataset.GetName(), "large")

	twice := ragmeter.FromSlice([]*pb.Question{question(0), question(0)})
	_, err := client.Upload(ctx, ragmeter.Upload{Questions: twice})
	refused(t, err, codes.InvalidArgument, ragmeter.ReasonInvalidDataset)
}

func recorded(n int, retrieved ...string) *pb.RecordedOutput {
	return &pb.RecordedOutput{Question: question(n), Output: &pb.Output{Retrieved: &pb.Ranking{Ids: retrieved}}}
}

func score(client *ragmeter.Client, outputs ...*pb.RecordedOutput) *ragmeter.Handle {
	recording := ragmeter.Recording{Outputs: ragmeter.FromSlice(outputs), Metrics: []string{"mrr"}}
	handle := must(client.Score(ctx, recording))
	must(handle.Wait(ctx))
	return handle
}

func largePair(t *testing.T, s *server) {
	output := recorded(0, "p0")
	output.Question.References = []string{longText, longText, longText, longText, longText, longText}
	handle := score(s.client(), output)
	equal(t, len(must(collect(handle.Pairs(ctx, true)))[0].GetQuestion().GetReferences()), 6)
	references := 0
	for _, event := range must(collect(handle.Watch(ctx, 0))) {
		references += len(event.GetPair().GetQuestion().GetReferences())
	}
	equal(t, references, 6)
}

func pagingAndCompare(t *testing.T, s *server) {
	var good, bad []*pb.RecordedOutput
	for n := range 1100 {
		good, bad = append(good, recorded(n, fmt.Sprint("p", n))), append(bad, recorded(n, "other"))
	}
	// Responses are cut short here, as the server cuts those that are too large.
	client := s.client(ragmeter.WithDialOptions(grpc.WithUnaryInterceptor(func(
		ctx context.Context, method string, request, reply any,
		conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		err := invoke(ctx, method, request, reply, conn, options...)
		if response, ok := reply.(*pb.CompareEvaluationsResponse); ok && err == nil {
			first := response.Comparisons[0]
			first.Regressions = first.Regressions[:min(600, len(first.Regressions))]
		}
		return err
	})))
	baseline, candidate := score(client, good...), score(client, bad...)
	pairs := must(collect(baseline.Pairs(ctx, false)))
	equal(t, len(pairs), 1100)
	equal(t, pairs[1099].GetQuestion().GetId(), "q1099")

	request := &pb.CompareEvaluationsRequest{BaselineTaskId: baseline.ID(), CandidateTaskIds: []string{candidate.ID()}}
	comparison := must(client.Compare(ctx, request))[0]
	equal(t, comparison.GetVerdict(), "worse")
	equal(t, comparison.GetMetrics()["mrr"].GetDelta(), -1)
	regressed := map[string]bool{}
	for _, regression := range comparison.GetRegressions() {
		regressed[regression.GetId()] = true
	}
	equal(t, len(regressed), 1100)
	equal(t, len(comparison.GetRegressions()), 1100)
	request.RegressionLimit = 7
	equal(t, len(must(client.Compare(ctx, request))[0].GetRegressions()), 7)
	equal(t, len(must(candidate.Diagnose(ctx, 3)).GetWorst()), 3)
}
