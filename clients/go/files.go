package ragmeter

import (
	"context"
	"fmt"
	"io"

	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

// A File is sent as it is, for the server to read. The ending of its name gives the format.
type File struct {
	Name    string
	Content io.Reader
}

// UploadFiles stores the dataset in the first file. The request may give a name and options, or be nil.
// The response has the dataset, and notes on what the server chose while reading.
func (c *Client) UploadFiles(
	ctx context.Context, request *pb.UploadDatasetRequest, first File, others ...File,
) (*pb.UploadDatasetResponse, error) {
	header := copyOf(request)
	header.Files = []*pb.FilePart{{Name: first.Name}}
	body := fileParts(append([]File{first}, others...), func(parts []*pb.FilePart) *pb.UploadDatasetRequest {
		return &pb.UploadDatasetRequest{Files: parts}
	})
	return send(ctx, c, c.datasets.UploadDataset, header, body, false)
}

// ScoreFiles starts a task that scores the recorded outputs in the first file.
// The request may give metrics, a name and options, or be nil.
func (c *Client) ScoreFiles(
	ctx context.Context, request *pb.ScoreOutputsRequest, first File, others ...File,
) (*Handle, error) {
	header := copyOf(request)
	header.Files, header.RequestId = []*pb.FilePart{{Name: first.Name}}, requestID(header.RequestId)
	body := fileParts(append([]File{first}, others...), func(parts []*pb.FilePart) *pb.ScoreOutputsRequest {
		return &pb.ScoreOutputsRequest{Files: parts}
	})
	return c.started(send(ctx, c, c.evaluations.ScoreOutputs, header, body, false))
}

// Import stores a JSON Lines export as a task that has ended, to compare or gate against.
func (c *Client) Import(ctx context.Context, export File) (*Handle, error) {
	body := fileParts([]File{export}, func(parts []*pb.FilePart) *pb.ImportEvaluationRequest {
		return &pb.ImportEvaluationRequest{Files: parts}
	})
	return c.started(send(ctx, c, c.evaluations.ImportEvaluation, &pb.ImportEvaluationRequest{}, body, false))
}

func fileParts[Request any](files []File, wrap func([]*pb.FilePart) *Request) func(func(*Request) error) error {
	return func(write func(*Request) error) error {
		for _, file := range files {
			for more := true; more; {
				content, err := io.ReadAll(io.LimitReader(file.Content, batchBytes))
				if err != nil {
					return fmt.Errorf("ragmeter: reading %s: %w", file.Name, err)
				}
				if err := write(wrap([]*pb.FilePart{{Name: file.Name, Content: content}})); err != nil {
					return err
				}
				more = len(content) == batchBytes
			}
		}
		return nil
	}
}
