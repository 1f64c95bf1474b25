package ragmeter_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	ragmeter "github.com/ragmeter/ragmeter/clients/go"
	pb "github.com/ragmeter/ragmeter/clients/go/gen/ragmeter/v1"
)

func TestSweepGateExportAndReport(t *testing.T) {
	ctx, client := context.Background(), startServer(t).client()
	base := &pb.EvaluationRequest{Backend: "builtin"}
	vary := []*pb.Variation{{Name: "top_k", Values: []string{"1", "10"}}}

	sweep := must(must(client.Sweep(ctx, &pb.StartSweepRequest{Base: base, Vary: vary, RankBy: "recall"})).Wait(ctx))
	equal(t, sweep.Ranking[0].Setting["top_k"], "10")
	equal(t, sweep.Comparisons[0].Verdict, "better")
	best, worst := client.Handle(sweep.Ranking[0].TaskId), client.Handle(sweep.Ranking[1].TaskId)

	var export, report bytes.Buffer
	check(best.Export(ctx, "jsonl", &export))
	equal(t, strings.Count(export.String(), "\n"), 60)
	baseline := must(client.Import(ctx, ragmeter.File{Name: "baseline.jsonl", Content: &export}))

	drops := []*pb.Limit{{Metric: "recall", Value: 0.02}}
	request := &pb.GateEvaluationRequest{BaselineTaskId: baseline.ID(), MaxDrops: drops}
	equal(t, must(best.Gate(ctx, request)).Result, "passed")
	equal(t, must(worst.Gate(ctx, request)).Result, "failed")

	check(client.Report(ctx, &pb.ReportEvaluationsRequest{TaskIds: []string{best.ID(), worst.ID()}}, &report))
	equal(t, strings.Contains(report.String(), ">Worse<"), true)
	refused(t, client.Handle("ev-none").Export(ctx, "csv", &export), codes.NotFound, ragmeter.ReasonTaskNotFound)
}

func TestTheServerReadsFiles(t *testing.T) {
	ctx, client := context.Background(), startServer(t).client()
	file := func(content string) ragmeter.File {
		return ragmeter.File{Name: "rows.csv", Content: strings.NewReader(content)}
	}

	equal(t, must(client.UploadFiles(ctx, nil, file("question,answer\nWhere?,Oslo\n"))).Dataset.GetQuestions(), 1)
	result := must(must(client.ScoreFiles(ctx, nil, file("reference,response\nOslo,It is Oslo.\n"))).Wait(ctx))
	equal(t, result.Metric.GenerationMetrics["answer_match"], 1)
}
