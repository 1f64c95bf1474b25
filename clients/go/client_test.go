package ragmeter_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

func refused(t *testing.T, err error, code codes.Code, reason ragmeter.Reason) {
	t.Helper()
	var failure *ragmeter.Error
	if !errors.As(fmt.Errorf("wrapped: %w", err), &failure) {
		t.Fatalf("got %v, want an *Error", err)
	}
	if failure.Code != code || failure.Reason != reason || status.Code(err) != code {
		t.Errorf("got %#v, want %v and %q", failure, code, reason)
	}
	equal(t, errors.Is(err, reason), reason != "")
	equal(t, errors.Is(err, ragmeter.ReasonDatasetInUse), false)
}

// afterEachCall lets a test count attempts, or lose their replies.
func afterEachCall(see func(method string, err error) error) ragmeter.Option {
	return ragmeter.WithDialOptions(grpc.WithUnaryInterceptor(func(
		ctx context.Context, method string, request, reply any,
		conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		return see(method, invoke(ctx, method, request, reply, conn, options...))
	}))
}

func TestClient(t *testing.T) {
	s := startServer(t, "RAGMETER_LIMITS__MESSAGE_BYTES=8000000", "RAGMETER_BACKENDS__GONE__ATTEMPTS=1",
		"RAGMETER_BACKENDS__GONE__ADDRESS="+freeAddress(), "RAGMETER_DEFAULT_BACKEND=builtin")
	for name, test := range map[string]func(*testing.T, *server){
		"life of a task":     lifeOfATask,
		"environment":        environment,
		"cancel and resume":  cancelAndResume,
		"wrong key":          wrongKey,
		"lost replies":       lostReplies,
		"real answers":       realAnswersAreNotRetried,
		"hung server":        hungServer,
		"close":              closeEndsAWatch,
		"failing source":     failingSourceStoresNothing,
		"large upload":       largeUpload,
		"large pair":         largePair,
		"paging and compare": pagingAndCompare,
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func lifeOfATask(t *testing.T, s *server) {
	client := s.client()
	handle := client.Handle(startNumbered(client, 10).ID())
	result := must(handle.Wait(ctx))
	equal(t, result.GetTask().GetStatus(), pb.Status_STATUS_SUCCEEDED)
	equal(t, result.GetMetric().GetRetrievalMetrics()["mrr"], 0.75)
	equal(t, result.GetScored()["mrr"], 10)
	equal(t, must(collect(client.Evaluations(ctx)))[0].GetTask().GetId(), handle.ID())

	events := must(collect(handle.Watch(ctx, 0)))
	equal(t, len(must(collect(handle.Watch(ctx, events[2].GetSequence())))), len(events)-3)

	rescored := must(handle.Rescore(ctx, &pb.RescoreEvaluationRequest{Metrics: []string{"ndcg1"}}))
	equal(t, must(rescored.Wait(ctx)).GetMetric().GetRetrievalMetrics()["ndcg1"], 0.5)

	datasetID := result.GetTask().GetDatasetId()
	equal(t, must(client.Dataset(ctx, datasetID)).GetQuestions(), 10)
	check(errors.Join(handle.Delete(ctx), client.DeleteDataset(ctx, datasetID)))
	refused(t, errorOf(handle.Result(ctx)), codes.NotFound, ragmeter.ReasonTaskNotFound)
	refused(t, errorOf(client.Dataset(ctx, datasetID)), codes.NotFound, ragmeter.ReasonDatasetNotFound)
}

func environment(t *testing.T, s *server) {
	t.Setenv("RAGMETER_SERVER", s.address)
	t.Setenv("RAGMETER_API_KEY", s.key)
	client := must(ragmeter.NewClient(""))
	defer client.Close()
	equal(t, must(must(client.Start(ctx, nil)).Wait(ctx)).GetTask().GetFinished(), 60)
	equal(t, strings.Contains(fmt.Sprintf("%v %+v %#v", client, client, client), strings.TrimSpace(s.key)), false)
}

func cancelAndResume(t *testing.T, s *server) {
	s.backend.holdFrom.Store(2)
	handle := startNumbered(s.client(), 6)
	for event, err := range handle.Watch(ctx, 0) {
		if must(event, err).GetProgress().GetFinished() == 2 {
			break
		}
	}
	soon, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	equal(t, errors.Is(errorOf(handle.Wait(soon)), context.DeadlineExceeded), true)
	equal(t, errors.Is(errorOf(collect(handle.Watch(soon, 0))), context.DeadlineExceeded), true)

	equal(t, must(handle.Cancel(ctx)).GetStatus(), pb.Status_STATUS_CANCELLED)
	s.backend.holdFrom.Store(0)
	must(handle.Resume(ctx))
	equal(t, must(handle.Wait(ctx)).GetTask().GetFinished(), 6)
}

func wrongKey(t *testing.T, s *server) {
	for _, key := range []string{"", "wrong"} {
		client := s.client(ragmeter.WithAPIKey(key))
		for _, err := range []error{
			errorOf(client.Start(ctx, nil)),
			errorOf(client.Upload(ctx, numberedDataset(20_000))),
			errorOf(collect(client.Handle("any").Watch(ctx, 0))),
			errorOf(collect(client.Datasets(ctx))),
		} {
			refused(t, err, codes.Unauthenticated, ragmeter.ReasonUnauthenticated)
		}
	}
}

func lostReplies(t *testing.T, s *server) {
	attempts := map[string]int{}
	client := s.client(afterEachCall(func(method string, err error) error {
		if attempts[method]++; attempts[method] == 1 {
			return status.Error(codes.Unavailable, "the reply was lost")
		}
		return err
	}))
	before := len(must(collect(client.Evaluations(ctx))))
	request := &pb.EvaluationRequest{Limit: 1}
	first, second := must(client.Start(ctx, request)), must(client.Start(ctx, request))
	equal(t, attempts[pb.EvaluationService_Evaluation_FullMethodName], 3)
	equal(t, len(must(collect(client.Evaluations(ctx)))), before+2)
	equal(t, first.ID() != second.ID(), true)

	must(first.Wait(ctx))
	refused(t, first.Delete(ctx), codes.Unavailable, "")
	equal(t, attempts[pb.EvaluationService_DeleteEvaluation_FullMethodName], 1)
}

func realAnswersAreNotRetried(t *testing.T, s *server) {
	attempts := 0
	client := s.client(afterEachCall(func(_ string, err error) error { attempts++; return err }))
	err := errorOf(client.Start(ctx, &pb.EvaluationRequest{Backend: "gone"}))
	refused(t, err, codes.Unavailable, ragmeter.ReasonUnavailable)
	refused(t, errorOf(client.Start(ctx, &pb.EvaluationRequest{Name: "\xff"})), codes.InvalidArgument, "")
	equal(t, attempts, 1)
}

func hungServer(t *testing.T, s *server) {
	client := s.client(ragmeter.WithTimeout(200 * time.Millisecond))
	check(s.process.Process.Signal(syscall.SIGSTOP))
	defer s.process.Process.Signal(syscall.SIGCONT)
	time.Sleep(100 * time.Millisecond)
	refused(t, errorOf(client.Dataset(ctx, "default")), codes.DeadlineExceeded, "")
}

func closeEndsAWatch(t *testing.T, s *server) {
	s.backend.holdFrom.Store(1)
	defer s.backend.holdFrom.Store(0)
	client := s.client()
	handle := startNumbered(client, 3)
	time.AfterFunc(200*time.Millisecond, func() { client.Close() })
	started := time.Now()
	equal(t, errorOf(collect(handle.Watch(ctx, 0))) != nil, true)
	equal(t, time.Since(started) < 5*time.Second, true)
}

func TestRestartInMidStream(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := startServer(t)
			s.backend.holdFrom.Store(20)
			handle := startNumbered(s.client(), 60)
			waited := make(chan *pb.Evaluation)
			go func() { waited <- must(handle.Wait(ctx)) }()

			seen, reached, watched := map[string]int{}, make(chan struct{}), make(chan struct{})
			go func() {
				defer close(watched)
				for event, err := range handle.Watch(ctx, 0) {
					if pair := must(event, err).GetPair(); pair != nil {
						if seen[pair.GetQuestion().GetId()]++; event.GetProgress().GetFinished() == 20 {
							close(reached)
						}
					}
				}
			}()
			<-reached
			s.stop(signal)
			s.backend.holdFrom.Store(0)
			s.start()

			<-watched
			for n := range 60 {
				equal(t, seen[fmt.Sprint("q", n)], 1)
			}
			result := <-waited
			equal(t, result.GetTask().GetStatus(), pb.Status_STATUS_SUCCEEDED)
			equal(t, result.GetMetric().GetRetrievalMetrics()["mrr"], 0.75)
		})
	}
}

func TestNoServer(t *testing.T) {
	address, started := freeAddress(), time.Now()
	client := must(ragmeter.NewClient(address, ragmeter.WithRetryFor(300*time.Millisecond)))
	defer client.Close()
	err := errorOf(client.Start(ctx, nil))
	refused(t, err, codes.Unavailable, "")
	equal(t, strings.Contains(err.Error(), "cannot reach "+address), true)
	equal(t, time.Since(started) >= 300*time.Millisecond, true)
}
