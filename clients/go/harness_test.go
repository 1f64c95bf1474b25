package ragmeter_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
	backendpb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/backend/v1"
	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// server is a real `ragmeter serve`, with a key and a backend.
type server struct {
	t       *testing.T
	address string
	key     string
	folder  string
	env     []string
	backend *backend
	process *exec.Cmd
}

func startServer(t *testing.T, env ...string) *server {
	if _, err := exec.LookPath("ragmeter"); err != nil {
		t.Skip("ragmeter is not on PATH")
	}
	s := &server{t: t, address: freeAddress(), folder: t.TempDir(), backend: &backend{}}
	s.env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "RAGMETER_") })
	s.env = append(append(s.env, env...),
		"RAGMETER_DATA_DIR="+s.folder,
		"RAGMETER_DRAIN_SECONDS=0.2",
		"RAGMETER_BACKENDS__NUMBERED__ADDRESS="+s.backend.serve(t),
	)
	s.key = string(must(s.command("keys", "create", "team").Output()))
	t.Cleanup(func() { s.stop(os.Kill) })
	s.start()
	return s
}

func (s *server) command(arguments ...string) *exec.Cmd {
	command := exec.Command("ragmeter", arguments...)
	command.Dir, command.Env = s.folder, s.env
	return command
}

func (s *server) start() {
	s.process = s.command("serve", "--listen", s.address)
	logs := bufio.NewScanner(must(s.process.StderrPipe()))
	check(s.process.Start())
	for logs.Scan() {
		var entry struct{ Message string }
		if json.Unmarshal(logs.Bytes(), &entry) == nil && entry.Message == "listening" {
			go func() {
				for logs.Scan() {
				}
			}()
			return
		}
		s.t.Log(logs.Text())
	}
	s.t.Fatal("the server did not start")
}

func (s *server) stop(signal os.Signal) {
	s.process.Process.Signal(signal)
	s.process.Wait()
}

func (s *server) client(options ...ragmeter.Option) *ragmeter.Client {
	options = append([]ragmeter.Option{ragmeter.WithAPIKey(s.key)}, options...)
	client := must(ragmeter.NewClient(s.address, options...))
	s.t.Cleanup(func() { client.Close() })
	return client
}

// backend finds passage N for question N, at rank 1 if N is even and at rank 2 if not.
type backend struct {
	backendpb.UnimplementedSessionServiceServer
	backendpb.UnimplementedModelServiceServer
	// Above 0, the questions from this number on are held.
	holdFrom atomic.Int32
}

func (b *backend) serve(t *testing.T) string {
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer()
	backendpb.RegisterSessionServiceServer(server, b)
	backendpb.RegisterModelServiceServer(server, b)
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func (*backend) ListModels(context.Context, *backendpb.ListModelsRequest) (*backendpb.ListModelsResponse, error) {
	return &backendpb.ListModelsResponse{Capabilities: &backendpb.Capabilities{}}, nil
}

func (b *backend) KnowledgeQA(
	ctx context.Context, request *backendpb.KnowledgeQARequest,
) (*backendpb.KnowledgeQAResponse, error) {
	var number int32
	must(fmt.Sscanf(request.GetQuestion(), "question %d", &number))
	for from := b.holdFrom.Load(); from > 0 && number >= from && ctx.Err() == nil; from = b.holdFrom.Load() {
		time.Sleep(10 * time.Millisecond)
	}
	chunks := []*backendpb.Chunk{{PassageId: "p0"}, {PassageId: fmt.Sprint("p", number)}}
	return &backendpb.KnowledgeQAResponse{Search: &backendpb.ChunkList{Chunks: chunks[1-number%2:]}}, nil
}

func question(n int) *pb.Question {
	return &pb.Question{
		Id: fmt.Sprint("q", n), Text: fmt.Sprint("question ", n), Relevant: map[string]int32{fmt.Sprint("p", n): 1},
	}
}

func numberedDataset(size int) ragmeter.Upload {
	var questions []*pb.Question
	var passages []*pb.Passage
	for n := range size {
		questions = append(questions, question(n))
		passages = append(passages, &pb.Passage{Id: fmt.Sprint("p", n), Text: fmt.Sprint("Fact ", n)})
	}
	return ragmeter.Upload{Questions: ragmeter.FromSlice(questions), Passages: ragmeter.FromSlice(passages)}
}

func startNumbered(client *ragmeter.Client, size int) *ragmeter.Handle {
	dataset := must(client.Upload(ctx, numberedDataset(size)))
	return must(client.Start(ctx, &pb.EvaluationRequest{DatasetId: dataset.GetId(), Backend: "numbered"}))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

var ctx = context.Background()

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func collect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
