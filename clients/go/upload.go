package ragmeter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

const batchBytes = 1 << 20

// errStreamEnded means that the server has replied, or the connection broke, before all was sent.
var errStreamEnded = errors.New("the stream has ended")

// A Source is what an upload reads. The zero value is empty.
type Source[T proto.Message] struct {
	slice []T
	seq   iter.Seq2[T, error]
}

// FromSlice is a source that is sent again if the connection breaks.
func FromSlice[T proto.Message](items []T) Source[T] {
	return Source[T]{slice: items}
}

// FromSeq is a source that is read once, as it is sent. If it yields an error, nothing is stored,
// and the upload returns that error.
func FromSeq[T proto.Message](items iter.Seq2[T, error]) Source[T] {
	return Source[T]{seq: items}
}

// An Upload is a dataset to store.
type Upload struct {
	Name string
	// ModelLabelled says that a model wrote the labels.
	ModelLabelled bool
	Passages      Source[*pb.Passage]
	Questions     Source[*pb.Question]
}

// A Recording is what a system gave for some questions, and how to score it.
type Recording struct {
	Outputs Source[*pb.RecordedOutput]
	// Metrics replace the default set.
	Metrics []string
	Name    string
	// RequestID makes the call safe to repeat. It is generated when empty.
	RequestID string
}

// Upload stores a dataset, whole or not at all. The same content always gets the same id.
func (c *Client) Upload(ctx context.Context, upload Upload) (*pb.Dataset, error) {
	header := &pb.UploadDatasetRequest{Name: upload.Name, ModelLabelled: upload.ModelLabelled}
	repeatable := upload.Passages.seq == nil && upload.Questions.seq == nil
	body := func(write func(*pb.UploadDatasetRequest) error) error {
		err := upload.Passages.batches("passage", func(some []*pb.Passage) error {
			return write(&pb.UploadDatasetRequest{Passages: some})
		})
		if err != nil {
			return err
		}
		return upload.Questions.batches("question", func(some []*pb.Question) error {
			return write(&pb.UploadDatasetRequest{Questions: some})
		})
	}
	response, err := send(ctx, c, c.datasets.UploadDataset, header, body, repeatable)
	return response.GetDataset(), err
}

// Score starts a task that scores recorded outputs.
func (c *Client) Score(ctx context.Context, recording Recording) (*Handle, error) {
	header := &pb.ScoreOutputsRequest{
		Metrics: recording.Metrics, Name: recording.Name, RequestId: requestID(recording.RequestID),
	}
	body := func(write func(*pb.ScoreOutputsRequest) error) error {
		return recording.Outputs.batches("output", func(some []*pb.RecordedOutput) error {
			return write(&pb.ScoreOutputsRequest{Outputs: some})
		})
	}
	return c.started(send(ctx, c, c.evaluations.ScoreOutputs, header, body, recording.Outputs.seq == nil))
}

func (s Source[T]) all(yield func(T, error) bool) {
	if s.seq != nil {
		s.seq(yield)
	}
	for _, item := range s.slice {
		if !yield(item, nil) {
			return
		}
	}
}

// batches groups the items to stay well under gRPC's usual size limit.
func (s Source[T]) batches(kind string, flush func([]T) error) error {
	var batch []T
	size, number := 0, 0
	for item, err := range s.all {
		number++
		if err != nil {
			return fmt.Errorf("ragmeter: reading %s number %d: %w", kind, number, err)
		}
		encoded, err := proto.Marshal(item)
		if err != nil {
			return unsendable(fmt.Sprintf("%s number %d", kind, number), err)
		}
		if len(batch) > 0 && size+len(encoded) > batchBytes {
			if err := flush(batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		// A source may fill one message again for each item.
		batch, size = append(batch, copyOf(item)), size+len(encoded)
	}
	if len(batch) == 0 {
		return nil
	}
	return flush(batch)
}

// send makes a client-streaming call. One whose sources are not repeatable is retried only until it reads them.
func send[Request, Response any](
	ctx context.Context,
	c *Client,
	open func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[Request, Response], error),
	header *Request,
	body func(write func(*Request) error) error,
	repeatable bool,
) (*Response, error) {
	if _, err := proto.Marshal(any(header).(proto.Message)); err != nil {
		return nil, unsendable("the request", err)
	}
	opened := false
	attempt := func() (response *Response, failure *Error, ofSource error) {
		// Cancelling without closing the stream is what tells the server that the upload is incomplete.
		ctx, cancel := withDefaultTimeout(ctx, c.uploadTimeout)
		defer cancel()
		stream, err := open(ctx)
		if err != nil {
			return nil, c.failure(err, nil), nil
		}
		opened = true
		write := func(request *Request) error {
			err := stream.Send(request)
			if err == io.EOF {
				return errStreamEnded
			} else if err != nil {
				return c.failure(err, nil)
			}
			return nil
		}
		if err = write(header); err == nil {
			err = body(write)
		}
		if err != nil && err != errStreamEnded {
			return nil, nil, err
		}
		response, err = stream.CloseAndRecv()
		return response, c.failure(err, stream.Trailer()), nil
	}
	for retry := (retrier{client: c, patience: c.retryFor}); ; {
		response, failure, err := attempt()
		if failure == nil {
			return response, err
		}
		if opened && !repeatable {
			return nil, failure
		}
		if err := retry.after(ctx, failure); err != nil {
			return nil, err
		}
	}
}
