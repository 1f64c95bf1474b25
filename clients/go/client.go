// Package ragmeter is the Go client for Ragmeter, a service that evaluates RAG systems.
//
// Requests and results are the messages of the gen/ragmeter/v1 package. Calls that are safe to repeat
// are retried while the server cannot be reached, and a failure of the server or the network is an [*Error].
package ragmeter

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"iter"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

const pageSize = 1000

// A Client calls one server. Goroutines may share it.
type Client struct {
	settings
	address     string
	conn        *grpc.ClientConn
	evaluations pb.EvaluationServiceClient
	datasets    pb.DatasetServiceClient
	review      pb.ReviewServiceClient
}

// NewClient makes a client for HOST:PORT or unix:PATH. It connects at the first call.
//
// An empty address means RAGMETER_SERVER, or else 127.0.0.1:50051. The key defaults to RAGMETER_API_KEY.
// TLS is on for any address beyond this machine, unless [WithPlaintext] is given.
func NewClient(address string, options ...Option) (*Client, error) {
	c := &Client{
		settings: defaultSettings(),
		address:  cmp.Or(address, os.Getenv("RAGMETER_SERVER"), "127.0.0.1:50051"),
	}
	for _, option := range options {
		option(&c.settings)
	}
	conn, err := c.dial(c.address)
	if err != nil {
		return nil, fmt.Errorf("ragmeter: %w", err)
	}
	c.conn = conn
	c.evaluations, c.datasets = pb.NewEvaluationServiceClient(conn), pb.NewDatasetServiceClient(conn)
	c.review = pb.NewReviewServiceClient(conn)
	return c, nil
}

// Close ends the calls that are under way. Tasks go on running on the server.
func (c *Client) Close() error {
	return c.conn.Close()
}

// Find gives the handle of the task that a name, "latest" or "latest~N" stands for now.
func (c *Client) Find(ctx context.Context, reference string) (*Handle, error) {
	return c.started(c.Handle(reference).Result(ctx))
}

// Handle gives the handle of an existing task, without calling the server. For a name, use [Client.Find].
func (c *Client) Handle(taskID string) *Handle {
	return &Handle{client: c, id: taskID}
}

// Start starts an evaluation and returns at once. A nil request evaluates the bundled sample.
func (c *Client) Start(ctx context.Context, request *pb.EvaluationRequest) (*Handle, error) {
	request = copyOf(request)
	request.RequestId = requestID(request.RequestId)
	return c.started(call(ctx, c, c.evaluations.Evaluation, request, c.retryFor))
}

// Evaluations yields the tenant's tasks, newest first.
func (c *Client) Evaluations(ctx context.Context) iter.Seq2[*pb.Evaluation, error] {
	return c.EvaluationsWith(ctx, nil)
}

// EvaluationsWith yields the tasks with the request's dataset, name and tags, newest first.
func (c *Client) EvaluationsWith(
	ctx context.Context, filter *pb.ListEvaluationsRequest,
) iter.Seq2[*pb.Evaluation, error] {
	return pages(func(token string) ([]*pb.Evaluation, string, error) {
		request := copyOf(filter)
		request.PageSize, request.PageToken = pageSize, token
		page, err := call(ctx, c, c.evaluations.ListEvaluations, request, c.retryFor)
		return page.GetEvaluations(), page.GetNextPageToken(), err
	})
}

// Dataset describes a stored dataset.
func (c *Client) Dataset(ctx context.Context, id string) (*pb.Dataset, error) {
	response, err := call(ctx, c, c.datasets.GetDataset, &pb.GetDatasetRequest{DatasetId: id}, c.retryFor)
	return response.GetDataset(), err
}

// Datasets yields the tenant's datasets, newest first.
func (c *Client) Datasets(ctx context.Context) iter.Seq2[*pb.Dataset, error] {
	return pages(func(token string) ([]*pb.Dataset, string, error) {
		request := &pb.ListDatasetsRequest{PageSize: pageSize, PageToken: token}
		page, err := call(ctx, c, c.datasets.ListDatasets, request, c.retryFor)
		return page.GetDatasets(), page.GetNextPageToken(), err
	})
}

// DeleteDataset deletes a dataset, unless an unfinished task needs it.
func (c *Client) DeleteDataset(ctx context.Context, id string) error {
	_, err := call(ctx, c, c.datasets.DeleteDataset, &pb.DeleteDatasetRequest{DatasetId: id}, once)
	return err
}

func (c *Client) started(response interface{ GetTask() *pb.Task }, err error) (*Handle, error) {
	if err != nil {
		return nil, err
	}
	return c.Handle(response.GetTask().GetId()), nil
}

// copyOf keeps a generated request id out of the caller's message, which may be used again.
func copyOf[M proto.Message](message M) M {
	fresh := message.ProtoReflect().Type().New().Interface()
	proto.Merge(fresh, message)
	return fresh.(M)
}

func requestID(given string) string {
	var random [16]byte
	if _, err := rand.Read(random[:]); err != nil {
		panic(err)
	}
	return cmp.Or(given, hex.EncodeToString(random[:]))
}
