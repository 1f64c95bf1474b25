// Evaluate runs an evaluation on the server at RAGMETER_SERVER, and prints each pair and the means.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

func main() {
	request := &pb.EvaluationRequest{}
	flag.StringVar(&request.DatasetId, "dataset", "", "a stored dataset's id (default: the bundled sample)")
	flag.StringVar(&request.Backend, "backend", "", "a backend's name (default: the server's)")
	flag.Parse()
	if err := evaluate(context.Background(), request); err != nil {
		log.Fatal(err)
	}
}

func evaluate(ctx context.Context, request *pb.EvaluationRequest) error {
	client, err := ragmeter.NewClient("")
	if err != nil {
		return err
	}
	defer client.Close()

	handle, err := client.Start(ctx, request)
	if err != nil {
		return err
	}
	for event, err := range handle.Watch(ctx, 0) {
		if err != nil {
			return err
		}
		if pair, progress := event.GetPair(), event.GetProgress(); pair != nil {
			fmt.Printf("%d/%d %q\n", progress.GetFinished(), progress.GetTotal(), pair.GetQuestion().GetId())
		}
	}

	result, err := handle.Result(ctx)
	if err != nil {
		return err
	}
	printMeans(result.GetMetric().GetRetrievalMetrics())
	printMeans(result.GetMetric().GetGenerationMetrics())
	if task := result.GetTask(); task.GetStatus() != pb.Status_STATUS_SUCCEEDED {
		return fmt.Errorf("task %s ended as %v: %q", task.GetId(), task.GetStatus(), task.GetError())
	}
	return nil
}

func printMeans(means map[string]float64) {
	for _, name := range slices.Sorted(maps.Keys(means)) {
		fmt.Printf("%-12s %.4f\n", name, means[name])
	}
}
